//! Joining and leaving, and every way that it can go wrong.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::cluster::PASSWORD;
use super::{Cluster, clone_of, pair, repository, sync, team};
use crate::support::{World, assert_has};

#[test]
fn outside_a_team_nothing_changes() {
    let world = repository();
    assert_eq!(world.signalbox("claim src --json").json()["local_only"], false);
    assert_eq!(world.status()["team"], Value::Null);
    for command in ["team status", "team sync", "team sync --follow", "team leave", "send x@y hi"] {
        world.signalbox(command).failed(&["in no team", "team join"]);
    }
    world.cursor("a").proposes("signalbox team leave").refused(&["operator only"]);
}

#[test]
fn a_wrong_url_is_named_and_nothing_is_saved() {
    let world = repository();
    world.signalbox("team join db.example").failed(&["postgresql://USER@HOST/DATABASE"]);
    world.signalbox("team join postgresql://").failed(&["no host"]);
    // It accepts connections and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgresql://u@{}/x", silent.local_addr().unwrap());
    world.signalbox(&format!("team join {url}?sslmode=maybe")).failed(&["sslmode is"]);
    world
        .signalbox(&format!("team join {url}?connect_timeout=1"))
        .failed(&["did not answer within 1 s"]);
    assert!(!world.home.join(".config").exists());
    assert_eq!(world.status()["team"], Value::Null);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_url_is_kept_in_the_user_s_config_alone() {
    let cluster = Cluster::start();
    let (a, _b) = pair(&cluster);
    let saved = a.sh(&format!("grep -rl {PASSWORD} ~/.config . | xargs ls -l"));
    assert_eq!(saved.lines().count(), 1, "{saved}");
    assert_has(&saved, &["-rw-------", "/.config/signalbox/teams/"]);
    a.sh("echo 'password = hunter2' >> ~/.config/signalbox/teams/*");
    let damaged = a.signalbox("team sync");
    assert!(!damaged.stderr.contains(PASSWORD));
    damaged.failed(&["damaged", "team join"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_refused_login_or_a_newer_schema_is_named_and_loses_nothing() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let url = cluster.url();
    a.signalbox(&format!("team join {}", url.replace(PASSWORD, "wrong")))
        .failed(&["refused the login"]);
    a.signalbox(&format!("team join {}", url.replace(":hunter2", "")))
        .failed(&["login", "password missing"]);
    a.signalbox(&format!("team join {url}x")).failed(&["\"postgresx\" does not exist"]);
    sync(&[&a]);

    cluster.sql("UPDATE signalbox.format SET version = version + 1");
    a.signalbox(&format!("team join {url}")).failed(&["has format 2", "upgrade Signalbox"]);
    assert_has(&a.signalbox("send operator@b hello").ok(), &["queued", "has format 2"]);
    assert_eq!(team(&a)["state"], "failing");
    assert_has(&a.signalbox("doctor").stdout, &["has format 2"]);
    cluster.sql("UPDATE signalbox.format SET version = version - 1");
    sync(&[&a, &b]);
    assert_has(&b.signalbox("inbox").ok(), &["operator@a.one", "> hello"]);

    cluster.sql("DROP SCHEMA signalbox CASCADE");
    a.signalbox("claim src").ok();
    a.signalbox("team sync").failed(&["does not know this clone"]);
    for world in [&a, &b] {
        world.signalbox(&format!("team join {url}")).ok();
    }
    assert_eq!(b.listed("claims", "owner"), ["operator@a.one"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn variables_and_the_password_file_stand_in_for_the_url() {
    let (cluster, world) = (Cluster::start(), repository());
    let server =
        format!("PGHOST=127.0.0.1 PGPORT={} PGUSER=team PGDATABASE=postgres", cluster.port);
    world.sh(&format!("{server} PGPASSWORD={PASSWORD} signalbox team join postgresql://"));
    world.signalbox("team sync").failed(&["password missing"]);
    world.sh(&format!("umask 077; echo '127.0.0.1:*:*:team:{PASSWORD}' > ~/.pgpass"));
    // By now they may name the project's own database.
    world.sh("PGDATABASE=shop PGUSER=shop signalbox team sync");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_used_and_verified_as_asked() {
    let (cluster, world) = (Cluster::start(), repository());
    let join = |options: &str| world.signalbox(&format!("team join {}?{options}", cluster.url()));
    join("sslmode=require").failed(&["TLS", "does not support"]);
    cluster.sh(
        "new='openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'
         for ca in ca other; do $new -subj /CN=$ca -keyout $ca.key -out $ca.crt; done
         leaf=\"$new -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:false\"
         $leaf -subj /CN=db -addext subjectAltName=IP:127.0.0.1 -keyout data/server.key -out data/server.crt
         $leaf -subj /CN=team -keyout team.key -out team.crt
         echo 'hostssl all all 127.0.0.1/32 scram-sha-256' > data/pg_hba.conf",
    );
    cluster.configure("ssl = on\nssl_ca_file = '../ca.crt'\n");
    cluster.kill();
    cluster.resume();
    let file = |name| cluster.path(name).display().to_string();
    let trusting = |ca| format!("sslrootcert={}", file(ca));
    let misnamed = format!("host=db.invalid&hostaddr=127.0.0.1&{}", trusting("ca.crt"));
    join("sslmode=disable").failed(&["refused the login"]);
    join("sslmode=prefer").ok();
    join("sslmode=require&channel_binding=require").ok();
    join(&format!("sslmode=verify-full&{}", trusting("ca.crt"))).ok();
    join(&format!("sslmode=verify-ca&{misnamed}")).ok();
    join(&format!("sslmode=verify-full&{misnamed}")).failed(&["TLS", "not valid for name"]);
    join(&format!("sslmode=require&{}", trusting("other.crt"))).failed(&["TLS", "UnknownIssuer"]);
    join("sslmode=verify-full").failed(&["TLS", "UnknownIssuer"]);
    join(&format!("sslmode=verify-full&{}", trusting("none.crt"))).failed(&["none.crt"]);

    cluster.sh("echo 'hostssl all all 127.0.0.1/32 cert' > data/pg_hba.conf");
    cluster.kill();
    cluster.resume();
    join("sslmode=require").failed(&["refused the login", "certificate"]);
    join(&format!("sslcert={}&sslkey={}", file("team.crt"), file("team.key"))).ok();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn clones_find_each_other_and_repositories_keep_apart() {
    let (cluster, first) = (Cluster::start(), repository());
    let (second, unrelated) = (clone_of(&first), World::with(&[("src/other.rs", "")]));
    let join = format!("team join {} --machine 'My Laptop'", cluster.url());
    first.signalbox("claim src").ok();
    for world in [&first, &second, &unrelated] {
        world.signalbox(&join).ok();
    }
    assert_eq!(team(&second)["clone"], "test.my-laptop-2");
    second.signalbox("claim src").refused(&["operator@test.my-laptop's zone"]);
    unrelated.signalbox("claim src").ok();
    assert_eq!(team(&unrelated)["clones"], json!([]));

    second.signalbox("claim docs").ok();
    first.signalbox("team sync").ok();
    first.signalbox("team leave").ok();
    assert_eq!(first.listed("claims", "owner"), ["operator"]);
    assert_eq!(first.sh("ls ~/.config/signalbox/teams"), "");
    sync(&[&second]);
    assert_eq!(second.listed("claims", "owner"), ["operator"]);
    assert_eq!(team(&second)["clones"], json!([]));
    first.signalbox(&join).ok();
    assert_eq!(team(&first)["clone"], "test.my-laptop");

    second.sh("git rev-parse HEAD > .git/shallow");
    second.signalbox(&join).failed(&["shallow", "--repository"]);
}
