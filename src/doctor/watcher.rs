//! How a shell command's writes are found: by the worker's watcher, or by comparing the whole checkout.

use color_eyre::Result;

use super::exam::Exam;
use crate::core::history::known_status::KnownStatus;
use crate::model::health::Finding;
use crate::model::text::count;
use crate::repo::watch::{self, WatchObstacle};

const CHECK: &str = "watcher";
const COMPARED: &str = "Git compares the whole checkout before and after each command";

pub fn way_in_use(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let Ok(store) = &exam.store else { return Ok(Vec::new()) };
    let checkout = &exam.site.repo.here;
    // A hook can meet what the doctor does not, such as a sandbox.
    let lately = KnownStatus::last(store, checkout)?.obstacle;
    let finding = match (watch::ask(store.folder(), checkout, None), lately) {
        (Ok(_), Some(why @ WatchObstacle::Unreachable(_))) => compared(&why),
        (Ok(answer), lately) => {
            let folders = count(answer.folders, "folder");
            let exception = lately
                .map(|why| format!(" The last hook had git compare everything, because {why}."));
            let exception = exception.unwrap_or_default();
            Finding::ok(
                CHECK,
                format!("The worker watches {folders} for what commands write.{exception}"),
            )
        }
        (Err(why), _) => compared(&why),
    };
    Ok(vec![finding])
}

fn compared(why: &WatchObstacle) -> Finding {
    let message = format!("{COMPARED}, because {why}.");
    match why {
        WatchObstacle::NoWorker => {
            Finding::ok(CHECK, format!("{message} It starts by itself with a session's next turn."))
        }
        WatchObstacle::TooFewWatches => Finding::warn(
            CHECK,
            message,
            "Raise fs.inotify.max_user_watches and max_user_instances with sysctl.",
        ),
        _ => Finding::ok(CHECK, message),
    }
}
