//! `--all`: one queue and every agent, for each repository that was set up on this machine.

use serde_json::{Value, json};

use crate::support::{Screen, World, assert_has, binary, eventually};

/// Two repositories with one home folder. In each, a refused agent has asked for request 1.
fn shop_and_blog() -> (World, World) {
    let shop = World::unmanaged(&[]).neighbour("shop", &[("cart.py", "")]);
    let blog = shop.neighbour("blog", &[("post.py", "")]);
    for (world, file, prompt) in [(&shop, "cart.py", "Add coupons"), (&blog, "post.py", "Add tags")]
    {
        world.signalbox("init --runtime cursor").ok();
        world.signalbox(&format!("claim {file}")).ok();
        let agent = world.agent("cursor", file);
        agent.prompt(prompt);
        agent.write(file, "x").refused(&["request 1"]);
    }
    (shop, blog)
}

fn all(world: &World) -> Value {
    world.signalbox("status --all --json").json()
}

fn column(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it[key].as_str().unwrap().to_owned()).collect()
}

fn window(world: &World) -> Screen {
    let screen = world.terminal(&[binary(), "--all"], 120, 40);
    screen.wait_for("1 Agents");
    screen
}

/// Beside `world`: `lost` has been deleted, `torn` is corrupt, and `ahead` has a newer format.
fn add_unreadable(world: &World) {
    let [lost, torn, ahead] = ["lost", "torn", "ahead"].map(|name| world.neighbour(name, &[]));
    for world in [&lost, &torn, &ahead] {
        world.signalbox("init --runtime cursor").ok();
    }
    std::fs::remove_dir_all(&lost.root).unwrap();
    torn.sh("rm .git/signalbox/store.db*; echo 'not a database' > .git/signalbox/store.db");
    let store = ahead.store();
    store.execute_batch("PRAGMA user_version = 999").unwrap();
}

#[test]
fn status_has_one_queue_oldest_first_and_is_the_default_outside_a_repository() {
    let (shop, _blog) = shop_and_blog();
    let status = all(&shop);
    assert_eq!(column(&status["needs_you"], "repository"), ["shop", "blog"]);
    assert_eq!(column(&status["sessions"], "title"), ["Add tags", "Add coupons"]);
    assert_eq!(column(&status["repositories"], "state"), ["ok", "ok"]);
    assert_eq!(shop.status()["needs_you"].as_array().unwrap().len(), 1);

    let text = shop.sh("cd ~ && signalbox status");
    assert_has(&text, &["Needs you", "shop", "Add coupons", "blog", "Add tags"]);
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    assert_eq!(shop.sh("cd ~ && signalbox status --short"), "2 need you · 2 working\n");
    assert_eq!(shop.sh("signalbox --all status --short"), "2 need you · 2 working\n");
}

#[test]
fn with_nothing_set_up_it_says_what_to_do() {
    let world = World::unmanaged(&[]);
    world.signalbox("status --all").failed(&["No repository", "signalbox init"]);
    world.run("cd ~ && signalbox status").failed(&["not in a git repository"]);
    world.signalbox("--all doctor").failed(&["--all", "status"]);
}

#[test]
fn one_that_is_missing_damaged_or_newer_is_a_row_and_is_left_as_it_is() {
    let (shop, _blog) = shop_and_blog();
    add_unreadable(&shop);
    let status = all(&shop);
    assert_eq!(column(&status["repositories"], "name"), ["ahead", "blog", "lost", "shop", "torn"]);
    assert_eq!(
        column(&status["repositories"], "state"),
        ["newer", "ok", "missing", "ok", "damaged"]
    );
    assert_eq!(status["needs_you"].as_array().unwrap().len(), 2);
    assert_has(&shop.signalbox("status --all").ok(), &["missing", "corrupt", "format 999"]);

    let mut screen = window(&shop);
    assert_has(&screen.wait_for("Cannot be read"), &["missing", "damaged", "newer", "Add tags"]);
    screen.select("missing").press("d");
    screen.wait_until("the row has gone", |text| !text.contains("missing"));
    assert_eq!(column(&all(&shop)["repositories"], "name"), ["ahead", "blog", "shop", "torn"]);
    assert!(!shop.path("../lost").exists());
    assert_eq!(shop.read("../torn/.git/signalbox/store.db"), "not a database\n");
}

#[test]
fn a_key_acts_on_the_repository_of_its_row() {
    let (shop, blog) = shop_and_blog();
    let open = |world: &World| world.listed("requests", "id").len();
    let mut screen = window(&shop);
    screen.wait_for("2 need you");
    screen.press("j").wait_until("the blog's request", |text| {
        Screen::cursor_row(text).contains("blog") && text.contains("The refused change to post.py")
    });
    screen.press("a").wait_for("1 needs you");
    assert_eq!([open(&shop), open(&blog)], [1, 0]);
    blog.cursor("post.py").write("post.py", "x").allowed();
    shop.cursor("cart.py").write("cart.py", "x").refused(&["ZONE BLOCKED"]);

    screen.select("Add coupons").press("4");
    assert!(
        !screen.wait_until("the shop's claims", |it| !it.contains("Needs you")).contains("post.py")
    );
}

#[test]
fn a_form_stays_with_its_repository_when_another_s_row_comes_under_the_cursor() {
    let shop = World::with(&[]);
    let blog = shop.neighbour("blog", &[("post.py", "")]);
    blog.signalbox("init --runtime cursor").ok();
    blog.signalbox("claim post.py").ok();
    shop.agent("cursor", "a").prompt("Add coupons");
    let mut screen = window(&shop);
    screen.wait_for("Add coupons");
    screen.press("e").wait_for("Rename");
    blog.cursor("b").write("post.py", "x").refused(&["request 1"]);
    screen.wait_for("1 needs you");
    screen.press("Vouchers\r").wait_for("Renamed");
    assert_eq!(shop.listed("sessions", "title"), ["Vouchers"]);
    assert_eq!(blog.listed("sessions", "title"), ["Task of b"]);
}

#[test]
fn repositories_come_and_go_while_the_window_is_open() {
    let (shop, blog) = shop_and_blog();
    let screen = shop.terminal(&["sh", "-c", "cd ~ && exec signalbox"], 120, 40);
    screen.wait_for("2 repositories");
    shop.neighbour("wiki", &[]).signalbox("init --runtime cursor").ok();
    assert_has(&screen.wait_for("3 repositories"), &["No agents", "wiki"]);
    eventually("the folder goes", || std::fs::remove_dir_all(&blog.root).is_ok());
    assert!(!screen.wait_for("missing").contains("Add tags"));
}

#[test]
fn use_lists_a_repository_and_uninstall_takes_it_off() {
    let first = World::unmanaged(&[]).neighbour("one/app", &[(".signalbox/config.toml", "")]);
    let second = first.neighbour("two/app", &[]);
    let names = || column(&all(&second)["repositories"], "name");
    second.signalbox("init --runtime cursor").ok();
    second.sh("git worktree add -q ../lane && cd ../lane && signalbox status");
    assert_eq!(names(), ["app"]);
    first.cursor("a").event("sessionStart", json!({}));
    assert_eq!(names(), ["one/app", "two/app"]);
    second.signalbox("uninstall").ok();
    assert_eq!(all(&first)["repositories"][0]["path"], first.root.to_str().unwrap());
    assert_eq!(names(), ["app"]);
}

#[test]
fn an_agent_may_look_but_not_open_the_window() {
    let (shop, _blog) = shop_and_blog();
    assert_has(&shop.cursor("cart.py").signalbox("status --all").ok(), &["Add tags"]);
    let line = "cd ~ && CURSOR_CONVERSATION_ID=cart.py exec signalbox";
    let mut screen = shop.terminal(&["sh", "-c", line], 120, 40);
    screen.wait_for("operator");
    assert_eq!(screen.exit_code(), 1);
}
