//! Passwords and keys in commands and prompts reach neither the log nor another agent.

use crate::support::{World, assert_has};

/// Stands for the secret in each form.
const X: &str = "§";
const SECRET: &str = "Tr0ub4dorAndThreeMoreWords";

const COMMANDS: &[&str] = &[
    "mysql -uroot -p§ shop",
    "/usr/bin/mysqldump --password=§ shop",
    "docker exec db sh -c 'mysql -p§ shop'",
    "curl -u admin:§ https://example.com",
    "curl --user='admin:§' https://example.com",
    "curl -H 'Authorization: Bearer §' https://example.com",
    "curl -H \"Authorization: token §\" https://example.com",
    "curl -H 'X-Api-Key: §' https://example.com",
    "curl -H 'Cookie: id=§' https://example.com",
    "curl -d '{\"user\":\"me\",\"password\":\"§\"}' https://example.com",
    "curl -d '{\"clientSecret\": \"§\"}' https://example.com",
    "curl -d 'user=me&pass=§' https://example.com",
    "curl 'https://example.com/v1?api_key=§'",
    "curl https://hooks.slack.com/services/T0/B0/§",
    "DB_PASS=§ make migrate",
    "PGPASSWORD='two words §' psql shop",
    "MYSQL_PWD=§ mysql shop",
    "export AWS_SECRET_ACCESS_KEY=\"§\"",
    "docker run -e POSTGRES_PASSWORD=§ postgres",
    "docker login -u me -p § registry.example.com",
    "echo § | docker login -u me --password-stdin",
    "echo '§' | sudo -S make install",
    "sshpass -p § ssh me@example.com",
    "redis-cli -a § ping",
    "mongosh -u me -p § shop",
    "sqlcmd -U sa -P § -Q 'select 1'",
    "ldapsearch -D cn=me -w §",
    "unzip -P § data.zip",
    "openssl rsa -in key.pem -passin pass:§",
    "keytool -list -storepass §",
    "htpasswd -b .htpasswd me §",
    "smbclient //files/share -U me%§",
    "psql postgres://me:§@db/shop",
    "git clone https://me:§@example.com/shop.git",
    "psql -c \"ALTER USER me PASSWORD '§'\"",
    "mysql -e \"CREATE USER me IDENTIFIED BY '§'\"",
    "app --dsn 'Server=db;Uid=me;Pwd=§;'",
    "aws configure set aws_secret_access_key §",
    "npm config set //registry.example.com/:_authToken §",
    "kubectl create secret generic db --from-literal=password=§",
    "gh secret set DEPLOY --body §",
    "deploy --token §",
    "deploy ghp_§",
    "curl -fsSu admin:§ https://example.com",
    "curl -b 'session=§' https://example.com",
    "curl --oauth2-bearer § https://example.com",
    "git clone https://§@example.com/shop.git",
    "htpasswd -cbB .htpasswd me §",
    "redis-cli AUTH §",
    "sqlplus me/§@shop",
    "echo § | sudo -k -S make install",
    "echo § | passwd --stdin me",
    "vault login §",
    "kubectl create secret generic db --from-literal=db=§",
    "twine upload -u me -p § dist/shop.whl",
    "export DBPASS=§",
    "rabbitmqctl add_user me §",
];

const PROMPTS: &[&str] = &[
    "my api key is §",
    "The password for the staging database is §, try again",
    "Log in with user me and password §",
    "Set the passphrase to §",
    "token: §",
    "The creds are admin / §",
    "Use the key § for the shop",
    "The db pass is §",
    "The password's §",
    "Use § as the password",
    "user: me, pass: §",
    "Use secret = \"§\" for now",
    "Here you go: sk-ant-§",
    "-----BEGIN RSA PRIVATE KEY----- §",
];

#[test]
fn no_everyday_form_of_a_secret_is_stored_or_passed_on() {
    let world = World::with(&[("a.txt", "old\n")]);
    let agent = world.claude("a");
    for command in COMMANDS {
        agent.proposes(&command.replace(X, SECRET)).allowed();
    }
    for prompt in PROMPTS {
        agent.prompt(&prompt.replace(X, SECRET));
    }
    let log = world.read(".git/signalbox/events.jsonl");
    let leaks: Vec<_> = log.lines().filter(|line| line.contains(SECRET)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert_has(&log, &["mysql -uroot -p*** shop", "curl -u admin:*** ", "my api key is ***"]);
    assert_eq!(world.run(&format!("grep -rl {SECRET} .git")).stdout, "");

    agent.write("a.txt", "new\n").allowed();
    let refusal = world.claude("b").write("a.txt", "mine\n").refused(&[&agent.name()]);
    assert!(!refusal.contains(SECRET), "{refusal}");
}

#[test]
fn ordinary_lines_are_logged_as_they_are() {
    let world = World::with(&[]);
    let agent = world.claude("a");
    let lines = [
        "Fix the password reset page",
        "The token is expired after a refresh",
        "Make the tests pass on macOS 15",
        "Which key is pressed?",
        "Make it pass tests/test_1.py, and pass user_id2 on",
        "git clone ssh://git@example.com/shop.git",
        "mkdir -p build && docker run -p 8080:80 -u 1000:1000 web",
        "mysql -u root -p shop",
        "ssh -p 2222 me@example.com",
        "curl --user-agent probe:1 http://localhost:3000/@me",
        "cargo test token::tests --max-tokens 100",
        "GITHUB_TOKEN=$TOKEN gh pr list",
        "echo $PWD; git log --author=me",
    ];
    for line in lines {
        agent.prompt(line);
    }
    let log = world.log();
    let prompts = log.iter().filter(|event| event["kind"] == "prompt").skip(1);
    assert_eq!(prompts.map(|event| &event["summary"]).collect::<Vec<_>>(), lines);
}
