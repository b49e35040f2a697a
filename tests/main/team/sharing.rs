//! What clones share while the server is up.

use serde_json::json;

use super::{Cluster, Follower, clone_of, pair, repository, sync, team};
use crate::support::{World, assert_has, eventually};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_zone_claimed_on_one_machine_stops_an_agent_on_another() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let (owner, other, _follower) = (a.cursor("owner"), b.claude("other"), Follower::of(&b));
    let name = format!("{}@a.one", owner.name());
    owner.signalbox("claim src --reason 'auth rewrite'").ok();
    eventually("the zone arrives", || b.listed("claims", "owner") == [name.clone()]);
    other.write("src/pay.rs", "x").refused(&["ZONE BLOCKED", &name, "auth rewrite", "request 1"]);
    assert_eq!(b.listed("sessions", "name"), [other.name()]);
    for command in ["release --session", "pause"] {
        b.signalbox(&format!("{command} {name}")).failed(&["on another machine"]);
    }

    other.signalbox(&format!("send {name} 'may I?'")).ok();
    sync(&[&a]);
    assert_has(&owner.hears(), &[&format!("Message from {}@b.two:\n> may I?", other.name())]);
    owner.signalbox("release").ok();
    eventually("the request closes", || b.listed("requests", "id").is_empty());
    other.write("src/pay.rs", "x").noticed(&["has gone"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn of_two_clones_racing_for_a_zone_exactly_one_wins() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    for round in 0..100 {
        let claim =
            |world: &World, rest| world.signalbox(&format!("claim race/{round}/{rest} --json"));
        let mut both = std::thread::scope(|scope| {
            [scope.spawn(|| claim(&a, "")), scope.spawn(|| claim(&b, "*.rs"))]
                .map(|it| it.join().unwrap())
        });
        both.sort_by_key(|ran| ran.status);
        let [winner, loser] = both;
        assert_eq!(winner.json()["local_only"], false, "round {round}");
        loser.refused(&["ZONE BLOCKED"]);
    }
    for world in [&a, &b] {
        assert_eq!(world.listed("claims", "pattern").len(), 100);
        assert!(world.listed("requests", "id").is_empty());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_zone_lasts_by_the_server_s_clock() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    a.skip_minutes(-300);
    a.signalbox("claim src --for 1h").ok();
    b.skip_minutes(300);
    b.signalbox("claim src").refused(&["operator@a.one"]);
    assert_has(&b.signalbox("status").ok(), &["59m left"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn messages_and_warnings_reach_the_other_machine_as_quoted_text() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let (sender, hearer) = (a.claude("sender"), b.cursor("hearer"));
    sync(&[&b]);
    let text = "'); DROP TABLE x; -- \u{0}\u{1b}[2J é";
    a.mcp("claude-code").call("send", json!({"to": "all", "text": text})).unwrap();
    a.signalbox("send cursor@B second").ok();
    a.signalbox("send nobody@b hi").failed(&["no session on b.two"]);
    a.signalbox("send all@c hi").failed(&["no teammate is at `c`"]);
    sync(&[&b, &b]);
    let heard = hearer.hears();
    assert_has(
        &heard,
        &["> '); DROP TABLE x; -- \u{fffd}\u{fffd}[2J é\nMessage from operator@a.one:\n> second"],
    );
    assert_eq!(hearer.hears(), "");

    hearer.signalbox("claim docs --mode warn").ok();
    sync(&[&a]);
    sender.write("docs/a.md", "B\n").noticed(&["ZONE WARNING", "@b.two"]);
    sync(&[&a, &b]);
    assert_has(&hearer.hears(), &["Signalbox on a.one:\n> ", "wrote docs/a.md, in your zone"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_the_recipient_s_operator_lets_a_handoff_in() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    for world in [&a, &b] {
        world.configure("[handoffs]\napproval = \"auto\"\n");
    }
    let (giver, taker) = (a.cursor("giver"), b.claude("taker"));
    let to = format!("{}@b.two", taker.name());
    sync(&[&b]);
    a.sh("git switch -qc auth");
    giver.signalbox("claim src").ok();
    giver.signalbox(&format!("handoff --to {to} --summary 'Not this one'")).ok();
    assert!(a.listed("requests", "id").is_empty());
    sync(&[&b]);
    b.signalbox("reject 1 --reason busy").ok();
    sync(&[&a]);
    assert_has(&giver.hears(), &["said no", "busy"]);

    let offer =
        giver.signalbox(&format!("handoff --to {to} --summary 'Login is done' --next Logout"));
    assert_has(&offer.ok(), &["until its operator approves"]);
    sync(&[&b, &b]);
    assert_eq!(b.listed("requests", "id"), ["2"]);
    assert_eq!(taker.prompt("approve 2"), "");
    b.signalbox("approve 2").ok();
    let fetch =
        format!("branch auth at commit {}, which is not pushed", a.sh("git rev-parse HEAD").trim());
    assert_has(&taker.hears(), &["HANDOFF", "Login is done", "Next: Logout", &fetch]);
    taker.write("src/pay.rs", "x").allowed();

    sync(&[&a, &b]);
    assert_has(&giver.hears(), &["is approved"]);
    assert_eq!(a.listed("claims", "owner"), [to]);
    assert!(a.listed("requests", "id").is_empty() && b.listed("requests", "id").is_empty());

    a.signalbox("handoff --to cursor@b --summary 'For the next one'").ok();
    sync(&[&b]);
    b.signalbox("approve 3").ok();
    assert_has(&b.cursor("next").hears(), &["For the next one"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn changing_one_symbol_on_two_machines_warns_both_and_shares_only_names() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let (ours, theirs) = (a.claude("ours"), b.claude("theirs"));
    ours.prompt("private prompt");
    ours.shell("echo private command").allowed();
    ours.edit("src/auth.rs", "one()", "one(\"private content\")").allowed();
    theirs.edit("src/auth.rs", "two()", "three()").allowed();
    sync(&[&a, &b]);
    assert_has(
        &theirs.hears(),
        &[&format!("{}@a.one is also changing src/auth.rs, at login", ours.name())],
    );

    let _followers = [&a, &b].map(Follower::of);
    theirs.edit("src/auth.rs", "one()", "four()").allowed();
    eventually("the warning comes", || ours.hears().contains("both have changed login"));
    sync(&[&b, &a]);
    assert_eq!(ours.hears(), "");
    let changing = &team(&a)["clones"][0]["checkouts"][0]["changing"];
    assert_eq!(*changing, json!(["src/auth.rs#login", "src/auth.rs#logout"]));
    ours.signalbox("intent 'Pass the user to the login check'").ok();
    let intent = || team(&b)["clones"][0]["sessions"][0]["intent"].clone();
    eventually("the intent arrives", || intent() == "Pass the user to the login check");
    ours.prompt("another private prompt");
    eventually("the intent lapses", || intent().is_null());
    let shared = cluster.sql("SELECT body FROM signalbox.items");
    assert!(shared.contains("src/auth.rs") && !shared.contains("private"), "{shared}");
    assert!(!shared.contains(a.root.to_str().unwrap()), "{shared}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_call_to_a_function_changed_on_another_machine_is_an_impact() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let (changer, caller) = (b.claude("changer"), a.claude("caller"));
    changer.edit("src/auth.rs", "user: u8", "user: u8, token: u8").allowed();
    b.sh("git commit -qam 'Take a token'");
    sync(&[&b, &a]);
    assert_has(&a.signalbox("impacts").ok(), &["main@b.two: `login`"]);
    caller.write("src/pay.rs", "fn pay() {\n    auth::login(1);\n}\n").allowed();
    sync(&[&a, &b]);
    let parts = ["`login` (src/auth.rs:1) is changed from", "calls it at src/pay.rs:2"];
    assert_has(&caller.hears(), &parts);
    assert_has(&changer.hears(), &parts);
    assert_has(&a.signalbox("impacts").ok(), &parts);

    caller.edit("src/pay.rs", "(1)", "(1, 2)").allowed();
    sync(&[&a, &b]);
    assert_eq!(team(&b)["overlaps"], json!([]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn notes_and_their_removal_reach_every_clone_once() {
    let (cluster, a) = (Cluster::start(), repository());
    let b = clone_of(&a);
    let join = |world: &World, member| {
        world.signalbox(&format!("team join {} --member {member} --machine m", cluster.url())).ok()
    };
    // More than one batch, and older than the team.
    let mut mcp = a.mcp("claude-code");
    for number in 0..110 {
        mcp.call("note", json!({"action": "add", "text": format!("Fact {number}")})).unwrap();
    }
    join(&a, "a");
    join(&b, "b");
    let count =
        |world: &World| world.signalbox("note list --limit 500").ok().matches("Fact").count();
    assert_eq!(count(&b), 110);

    a.signalbox("note add 'Refunds are rounded down' --path src/pay.rs").ok();
    sync(&[&a, &b, &b]);
    assert_has(&b.signalbox("note search rounded").ok(), &["operator@a.m", "Refunds"]);
    let agent = b.claude("agent");
    agent.write("src/pay.rs", "x").noticed(&["Note 111 by operator@a.m:\n> Refunds"]);
    agent.signalbox("note remove 111").refused(&["the operator's"]);

    b.signalbox("note remove 1").ok();
    sync(&[&b]);
    for (world, member) in [(&a, "a"), (&b, "b")] {
        join(world, member);
        assert_eq!(count(world), 109);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_control_room_follows_the_team_and_shows_it_by_member_and_machine() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let mut screen = b.control_room(160, 40);
    screen.press("4").wait_for("Nothing is claimed");
    let agent = a.cursor("agent");
    agent.signalbox("claim src --reason 'auth rewrite'").ok();
    let text = screen.wait_for("auth rewrite");
    let row = text.lines().find(|line| line.contains("auth rewrite")).unwrap();
    assert_has(row, &[&format!("{}@a.one", agent.name())]);
    let listed = format!("a one {}", agent.name());
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = screen.press("1").wait_until(&listed, |text| words(text).contains(&listed));
    assert_has(&text, &["team fresh"]);
    screen.press("m").wait_for("Write to operator@a.one");
    screen.press("lunch?\r").wait_for("Sent to");
    sync(&[&a]);
    assert_has(&a.signalbox("inbox").ok(), &["lunch?"]);
    cluster.kill();
    screen.wait_for("team offline");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_notice_says_what_to_fetch() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    b.sh("git remote set-head origin main && git switch -q --no-track -c 'fix/$x'");
    let (ours, theirs) = (a.cursor("ours"), b.cursor("theirs"));
    theirs.edit("src/auth.rs", "one", "uno").allowed();
    ours.edit("src/auth.rs", "two", "dos").allowed();
    sync(&[&b, &a]);
    assert_has(&ours.signalbox("inbox").ok(), &["not pushed yet", "`git fetch origin 'fix/$x'`"]);

    b.sh("git commit -qam Uno && git push -q origin HEAD");
    sync(&[&b, &a]);
    assert_has(team(&a)["overlaps"][0]["fetch"].as_str().unwrap(), &["is pushed", "fix/$x"]);
}
