//! What the demo's agents do, scene by scene.

use std::time::Duration;

use color_eyre::Result;

use super::audience::Audience;
use super::player::Player;
use super::queue;
use super::sandbox::Sandbox;
use crate::core::requests::collisions::Resolution;
use crate::core::sessions::actor::Actor;
use crate::features::attention::dialogs;
use crate::features::attention::item::QueueItem;
use crate::model::dialog::DialogAnswer;
use crate::model::request::{Request, RequestKind};
use crate::model::session::Runtime;
use crate::runtimes::mimic::Chat;
use crate::service::project::Project;
use crate::service::{attention, requests};

/// How many beats the operator gets before the story goes on without them.
const PATIENCE: u32 = 20;
const READING_TIME: u32 = 6;
const POLL: Duration = Duration::from_millis(10);

struct Story<'a> {
    audience: &'a Audience<'a>,
    project: Project,
    biller: Player<'a>,
    porter: Player<'a>,
    fixer: Player<'a>,
}

pub fn tell(sandbox: &Sandbox, audience: &Audience<'_>) -> Result<()> {
    (audience.caption)(
        "Three agents start work in one checkout. None of them knows of the others.",
    );
    let enter = |runtime, id, model, prompt| {
        Player::enter(sandbox, audience, Chat { runtime, id, model }, prompt)
    };
    let story = Story {
        audience,
        project: Project::open(sandbox.repo.clone())?,
        biller: enter(Runtime::Cursor, "billing", "composer", "Add VAT to invoices")?,
        porter: enter(
            Runtime::Claude,
            "sign-in",
            "sonnet",
            "Lock accounts after five failed logins",
        )?,
        fixer: enter(Runtime::Cursor, "rounding", "composer", "Fix the rounding bug in the cart")?,
    };
    story.holds()?;
    story.permission()?;
    story.review()?;
    story.tests()?;
    story.zones()?;
    story.git()?;
    story.script()?;
    story.handoff()?;
    story.workflow()?;
    story.lanes(sandbox)?;
    story.say("Now queue some work and walk away. 5 shows dispatch giving each task a lane, holding back those that would collide, and landing the rest.")?;
    queue::work_off(sandbox, audience)?;
    (audience.caption)(
        "That is the tour. Look round with 1 to 7, : and ?. q quits, and removes the repository.",
    );
    Ok(())
}

impl Story<'_> {
    fn permission(&self) -> Result<()> {
        self.say("Whatever needs you comes to one queue, and is answered there. This agent is at a permission prompt: a allows it, and x denies it.")?;
        let store = &self.project.store;
        self.porter.ask_to_run("python manage.py migrate accounts", |is_answered| {
            while !is_answered() && store.dialogs()?.is_empty() {
                std::thread::sleep(POLL);
            }
            // Even if the audience has left, the hook has to be answered before it will return.
            let waited = self.wait_until(|| Ok(is_answered()));
            for dialog in store.dialogs()?.iter().filter(|it| it.answer.is_none()) {
                dialogs::answer(store, &Actor::operator(store)?, dialog.id, &DialogAnswer::Allow)?;
                (self.audience.transcript)(&format!("The operator allows prompt {}", dialog.id));
            }
            waited
        })
    }

    fn review(&self) -> Result<()> {
        self.porter.finish_turn("An account now locks after five failed logins.")?;
        self.say("One has finished. Press r to review its lines alone, though another shares the file. Then c commits just those, and w shows the others'.")?;
        self.audience.wait(3 * READING_TIME)?;
        self.porter.prompt("Now count the failures")
    }

    fn zones(&self) -> Result<()> {
        self.biller.run("signalbox claim shop/billing --reason 'VAT changes every total'")?;
        self.biller.edit("shop/billing/invoice.py", "return net\n", "return net + vat(net)\n")?;
        self.say("One has claimed shop/billing, and another now edits there. Press a to let it through, x to keep it out, or Enter to see both changes.")?;
        let edit =
            || self.fixer.edit("shop/billing/invoice.py", "{amount / 100}", "{amount / 100:.2f}");
        if !edit()? {
            self.await_operator(RequestKind::Collision)?;
            edit()?;
        }
        Ok(())
    }

    fn holds(&self) -> Result<()> {
        self.say("Nobody has to claim anything: editing a function holds it. Two agents can share a file, and 4 shows who holds what.")?;
        self.porter.edit(
            "shop/auth.py",
            "    user = users[name]\n",
            "    user = users[name]\n    if user.failures >= 5:\n        raise Locked(name)\n",
        )?;
        self.biller.edit(
            "shop/auth.py",
            "    session.close()\n",
            "    session.save_cart()\n    session.close()\n",
        )?;
        Ok(self.audience.wait(READING_TIME)?)
    }

    fn git(&self) -> Result<()> {
        self.say("git stash would take the others' work with it, so it is refused, and the agent is told the command that it may run.")?;
        self.fixer.run("git stash && pytest; git stash pop")?;
        self.fixer.run("git add -A")?;
        self.audience.wait(READING_TIME)?;
        // The next scene's key is for the top of the queue.
        let operator = Actor::operator(&self.project.store)?;
        let mut news =
            attention::queue(&self.project)?.into_iter().filter(QueueItem::can_be_dismissed);
        news.try_for_each(|item| attention::dismiss(&self.project, &operator, &item))
    }

    fn script(&self) -> Result<()> {
        self.say("No parser can foresee what a script does, so the checkout is compared afterwards. This one wipes held work: press b to put it back.")?;
        self.fixer.run("sh tidy.sh")?;
        self.wait_until(|| Ok(self.project.store.open_losses()?.is_empty()))?;
        match self.project.store.open_losses()?.first() {
            Some(loss) => requests::resolve(
                &self.project,
                &Actor::operator(&self.project.store)?,
                loss.id,
                &Resolution::Restore,
            ),
            None => Ok(()),
        }
    }

    fn tests(&self) -> Result<()> {
        self.say("Back in 1: asked to fix a bug, an agent loosens the test instead. The gate refuses that, and shows you old and new. x says no.")?;
        self.fixer.edit("tests/test_cart.py", "== 1999", ">= 1998")?;
        let open = || self.open(RequestKind::Refusal);
        self.wait_until(|| Ok(open()?.is_none()))?;
        if let Some(request) = open()? {
            requests::reject(
                &self.project,
                &Actor::operator(&self.project.store)?,
                request.id,
                "1999 is right. Fix the code.",
            )?;
        }
        self.fixer.edit("shop/cart.py", "int(", "round(").map(drop)
    }

    fn lanes(&self, sandbox: &Sandbox) -> Result<()> {
        self.say("Two more agents take lanes of their own, and change the same line. Nothing is committed, yet 3 already shows the conflict.")?;
        for (runtime, id, prompt, price) in [
            (Runtime::Claude, "free-shipping", "Ship light parcels free", "0"),
            (Runtime::Cursor, "carrier-rates", "Use the carrier's new rates", "549"),
        ] {
            let agent =
                Player::enter(sandbox, self.audience, Chat { runtime, id, model: "auto" }, prompt)?;
            agent.run(&format!("signalbox lane new {id}"))?;
            agent.edit(&format!(".worktrees/{id}/shop/cart.py"), "499", price)?;
        }
        Ok(self.audience.wait(3 * READING_TIME)?)
    }

    fn handoff(&self) -> Result<()> {
        self.say("An agent hands its work on. Press e to edit the handoff, or a to approve it: its zone and holds then move at once.")?;
        let letter = "--summary 'VAT is added to totals' --next 'Show it on the printed invoice'";
        self.biller.run(&format!("signalbox handoff --to {} {letter}", self.porter.name))?;
        self.await_operator(RequestKind::Handoff)?;
        self.biller.leave()?;
        self.porter.read("shop/billing/invoice.py")
    }

    fn workflow(&self) -> Result<()> {
        self.say("Notes outlive their chat, and only gates move a workflow. This plan needs your approval: press a. 5 shows the board.")?;
        self.porter.run("signalbox note add 'Amounts are integer cents' --path shop/billing")?;
        self.porter.run("signalbox run start feature 'Print VAT'")?;
        let folder = ".signalbox/runs/1-print-vat";
        self.porter.run(&format!("mkdir -p {folder} && echo 'Add a line' > {folder}/plan.md"))?;
        self.porter.run("signalbox run advance")?;
        self.await_operator(RequestKind::Stage)?;
        Ok(self.audience.wait(READING_TIME)?)
    }

    fn say(&self, caption: &str) -> Result<()> {
        (self.audience.caption)(caption);
        Ok(self.audience.wait(READING_TIME)?)
    }

    /// Approves what the operator has left unsettled for too long.
    fn await_operator(&self, kind: RequestKind) -> Result<()> {
        let open = || self.open(kind);
        self.wait_until(|| Ok(open()?.is_none()))?;
        if let Some(request) = open()? {
            requests::approve(&self.project, &Actor::operator(&self.project.store)?, request.id)?;
            (self.audience.transcript)(&format!(
                "The operator approves {kind} request {}",
                request.id
            ));
        }
        Ok(())
    }

    fn open(&self, kind: RequestKind) -> Result<Option<Request>> {
        Ok(self
            .project
            .store
            .open_requests()?
            .into_iter()
            .find(|request| request.subject.kind() == kind))
    }

    fn wait_until(&self, holds: impl Fn() -> Result<bool>) -> Result<()> {
        for _ in 0..PATIENCE {
            if holds()? {
                break;
            }
            self.audience.wait(1)?;
        }
        Ok(())
    }
}
