//! Hides the passwords and keys in a line of a prompt or a command.
//!
//! Every hook runs this, so it is one pass over the words with a few tables, and compiles nothing.

use std::ops::Range;

const MASK: &str = "***";
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// A name that ends so holds a secret, as `PGPASSWORD` and `clientSecret` do.
const NAME_ENDINGS: &str = "password passwd passphrase passcode secret token apikey accesskey \
    secretkey privatekey credential credentials storepass keypass sshpass requirepass \
    authorization bearer cookie secret_key_base dbpass";
/// These are too short to be endings: `DB_PASS` holds a secret, and `bypass` does not.
const LAST_PARTS: &str = "pass pwd pw pat auth key";
const VAGUE_NAMES: &str = "pass pass: key creds";
/// What makes the word `key` a secret in a sentence.
const KINDS_OF_KEY: &str = "api access secret private license encryption signing";
/// What can stand between a name and its value.
const SCHEMES: &str = "bearer basic token digest apikey";
/// After "the password is", these go on with the sentence.
const PLAIN_WORDS: &str = "a an the in on not no too now never always still also only being set \
    sent stored used read missing wrong empty expired invalid valid required correct incorrect";
/// The rest of a line that has one of these is given a secret on its input.
const READS_SECRET: [&str; 4] = ["--password-stdin", "--with-token", "passwd", "secret set"];

/// How the keys of well-known services start.
const KEY_STARTS: &str = "sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghs_ ghu_ ghr_ \
    github_pat_ glpat- xox xapp- AKIA ASIA AIza ya29. eyJ npm_ pypi- hf_ SG. dop_v1_ dckr_pat_ \
    shpat_ hvs. lin_api_ gsk_ xai- AGE-SECRET-KEY-";
const SHORTEST_KEY: usize = 16;
/// Whatever follows one of these is the secret.
const PREAMBLES: [&str; 3] =
    ["PRIVATE KEY-----", "hooks.slack.com/services/", "discord.com/api/webhooks/"];

/// Programs or subcommands, and the options by which they take a password.
const OPTIONS: [(&str, &str, SecretForm); 18] = [
    (
        "mysql mysqldump mysqladmin mariadb mariadb-dump 7z 7za rar unrar",
        "-p",
        SecretForm::Attached,
    ),
    ("sshpass login mongo mongosh mongodump mongorestore cqlsh twine", "-p", SecretForm::Value),
    ("sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool", "-P", SecretForm::Value),
    ("redis-cli valkey-cli", "-a AUTH", SecretForm::Value),
    ("vault cargo", "login", SecretForm::Value),
    ("rabbitmqctl", "add_user change_password", SecretForm::Last),
    ("sqlplus", "", SecretForm::Login('/')),
    ("secret", "--from-literal", SecretForm::Login('=')),
    ("curl", "-b", SecretForm::Login('=')),
    ("ldapsearch ldapadd ldapmodify ldapwhoami add-generic-password", "-w", SecretForm::Value),
    ("openssl", "-k -K -passin -passout", SecretForm::Value),
    ("ssh-keygen", "-N -P", SecretForm::Value),
    ("secret", "-b --body", SecretForm::Value),
    ("htpasswd", "-b", SecretForm::Last),
    ("curl", "-u -U --user --proxy-user", SecretForm::Login(':')),
    ("http https xh", "-a", SecretForm::Login(':')),
    ("lftp", "-u", SecretForm::Login(',')),
    ("smbclient rpcclient", "-U --user", SecretForm::Login('%')),
];

#[derive(Clone, Copy, PartialEq)]
enum SecretForm {
    /// `-pX` alone: after a space comes something else.
    Attached,
    Value,
    /// A user's name, this character, and the password.
    Login(char),
    /// The command's last word.
    Last,
}

/// The line with whatever looks like a password or a key replaced.
pub fn mask(line: &str) -> String {
    let words = words(line);
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for command in words.split_inclusive(BareWord::ends_command) {
        let starts = by_option(command).into_iter().chain(by_name(command));
        secrets.extend(starts.chain(by_input(line, command)).filter_map(|at| value_at(line, at)));
    }
    secrets.extend(words.iter().flat_map(|word| in_url(word).into_iter().chain(known_keys(word))));
    let preambles = PREAMBLES.iter().filter_map(|text| Some(line.find(text)? + text.len()));
    secrets.extend(preambles.filter(|at| *at < line.len()).map(|at| at..line.len()));
    secrets.sort_by_key(|secret| secret.start);

    let mut masked = String::with_capacity(line.len());
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            masked.extend([&line[copied..secret.start], MASK]);
        }
        copied = copied.max(secret.end);
    }
    masked + &line[copied..]
}

/// Quotes do not join words, so a command or a header inside quotes is read like any other.
struct BareWord<'a> {
    text: &'a str,
    /// Where it starts in the line.
    at: usize,
}

fn words(line: &str) -> Vec<BareWord<'_>> {
    let mut at = 0;
    let placed = line.split(' ').map(|text| {
        let word = BareWord { text, at };
        at += text.len() + 1;
        word
    });
    placed.filter(|word| !word.text.is_empty()).collect()
}

impl BareWord<'_> {
    fn bare(&self) -> &str {
        self.text.trim_matches(|c| QUOTES.contains(&c) || "$(){},.".contains(c))
    }

    fn is_among(&self, list: &str) -> bool {
        list.split(' ').any(|known| known.eq_ignore_ascii_case(self.bare()))
    }

    fn ends_command(&self) -> bool {
        matches!(self.text, "|" | "||" | "&&") || self.text.ends_with(';')
    }

    /// Unlike a word of a sentence, a file or a name in code.
    fn looks_secret(&self) -> bool {
        let bare = self.bare();
        let is_odd = |c: char| c.is_ascii_digit() || "!@#%^&*+".contains(c);
        self.text.starts_with(['"', '\'']) || bare.len() >= 6 && bare.contains(is_odd)
    }
}

/// Where the values start that a known program takes as a password.
fn by_option(command: &[BareWord<'_>]) -> Vec<usize> {
    let mut starts = Vec::new();
    for (programs, options, form) in OPTIONS {
        let is_program = |word: &BareWord<'_>| {
            let name = word.bare().rsplit(['/', '(']).next();
            programs.split(' ').any(|program| Some(program) == name)
        };
        let Some(program) = command.iter().position(is_program) else { continue };
        let arguments = &command[program + 1..];
        let value = |at| options.split(' ').find_map(|it| option_value(&arguments[at..], it, form));
        starts.extend((0..arguments.len()).filter_map(value));
    }
    starts
}

fn option_value(arguments: &[BareWord<'_>], option: &str, form: SecretForm) -> Option<usize> {
    let (word, rest) = arguments.split_first()?;
    let attached =
        word.text.strip_prefix(option).or_else(|| in_cluster(word.text, option, form))?;
    let value = match attached.strip_prefix('=').unwrap_or(attached) {
        _ if form == SecretForm::Last => rest.iter().rfind(|word| word.text.len() > 2)?,
        "" if form == SecretForm::Attached => return None,
        "" => rest.first()?,
        // Another option that starts alike, such as `--user-agent`.
        _ if option.len() > 2 && !attached.starts_with('=') => return None,
        text => &BareWord { text, at: word.at + word.text.len() - text.len() },
    };
    match form {
        SecretForm::Login(separator) => Some(value.at + value.text.find(separator)? + 1),
        _ => Some(value.at),
    }
}

/// What follows a one-letter option among others, as in `-fsSu`. Only the last of them takes a value.
fn in_cluster<'a>(word: &'a str, option: &str, form: SecretForm) -> Option<&'a str> {
    let letter = option.strip_prefix('-').filter(|it| it.len() == 1)?;
    let letters = word.strip_prefix('-').filter(|it| it.chars().all(char::is_alphabetic))?;
    (letters.ends_with(letter) || form == SecretForm::Last && letters.contains(letter))
        .then_some("")
}

/// Where the values start that are named as secrets, in a command, in data or in a sentence.
fn by_name(command: &[BareWord<'_>]) -> Vec<usize> {
    let mut starts = Vec::new();
    for (at, word) in command.iter().enumerate() {
        let (before, after) = (&command[..at], &command[at + 1..]);
        let mut signs = word.text.match_indices(['=', ':']).map(|(sign, _)| sign);
        let value = match signs.find(|sign| names_secret(&word.text[..*sign], before)) {
            Some(sign) if sign + 1 < word.text.len() => Some(word.at + sign + 1),
            Some(_) => past_scheme(after),
            None => value_after(before, word, after),
        };
        starts.extend(value.or_else(|| value_before(before, word)));
    }
    starts
}

/// The X of "X as the password".
fn value_before(before: &[BareWord<'_>], word: &BareWord<'_>) -> Option<usize> {
    let [.., value, link, article] = before else { return None };
    let is_so = link.is_among("as is") && article.is_among("the my our your a");
    (is_so && value.looks_secret() && names_secret(word.bare(), before)).then_some(value.at)
}

/// The value that follows `word`, if that names a secret with no sign attached.
fn value_after(
    before: &[BareWord<'_>],
    word: &BareWord<'_>,
    after: &[BareWord<'_>],
) -> Option<usize> {
    let (next, rest) = after.split_first()?;
    if word.is_among("identified") && next.is_among("by") {
        return Some(rest.first()?.at);
    }
    // These have other meanings, so only what looks like a secret is taken for one.
    if word.is_among(VAGUE_NAMES) && !names_secret(word.bare(), before) {
        let mut rest = after.iter().take(4).skip_while(|it| it.is_among("is are"));
        let value = rest.next().filter(|it| it.looks_secret() && !it.bare().contains(['/', '_']));
        return value.or_else(|| rest.skip_while(|it| it.text != "/").nth(1)).map(|it| it.at);
    }
    if !names_secret(word.bare().trim_end_matches("'s"), before) {
        return None;
    }
    let is_option = word.text.starts_with('-') && !word.text.starts_with("--no-");
    let is_setting = before.last().is_some_and(|it| it.text == "set")
        && (word.bare().contains(['_', '.', '-']) || word.is_among("requirepass"));
    if is_option || is_setting {
        return (!next.text.starts_with('-')).then_some(next.at);
    }
    if next.is_among("= := => :") {
        return past_scheme(rest);
    }
    // "The password is X", and "the password for the test database is X".
    let reach = if next.is_among("for of on") { 6 } else { 1 };
    if let Some(verb) = after.iter().take(reach).position(|it| it.is_among("is is: was")) {
        return after.get(verb + 1).filter(|it| !it.is_among(PLAIN_WORDS)).map(|it| it.at);
    }
    let value = if next.is_among("to") { rest.first()? } else { next };
    (value.looks_secret() || word.text == "Bearer").then_some(value.at)
}

fn past_scheme(words: &[BareWord<'_>]) -> Option<usize> {
    words.iter().find(|word| !word.is_among(SCHEMES)).map(|word| word.at)
}

/// `before` are the words that lead up to it.
fn names_secret(text: &str, before: &[BareWord<'_>]) -> bool {
    let text = text.trim_end_matches(['"', '\'', '\\', ']']);
    let name = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).next();
    let name = name.unwrap_or_default();
    let ends_with = |ending: &str| {
        let start = name.len().checked_sub(ending.len());
        start.is_some_and(|start| name[start..].eq_ignore_ascii_case(ending))
    };
    let is_last_part =
        |part: &str| ends_with(part) && name[..name.len() - part.len()].ends_with(['_', '-', '.']);
    match name {
        "key" | "Key" => before.last().is_some_and(|kind| kind.is_among(KINDS_OF_KEY)),
        // A file's name or a column, far more often than a secret.
        "--key" | "-key" => false,
        "Pwd" | "pwd" | "pw" | "PASS" => true,
        // The end of `user=me&pass`, as against the verb.
        "pass" => text != name,
        _ => NAME_ENDINGS.split(' ').any(ends_with) || LAST_PARTS.split(' ').any(is_last_part),
    }
}

/// Where the text starts that is piped into a program which reads a password.
fn by_input(line: &str, command: &[BareWord<'_>]) -> Option<usize> {
    let source = command.iter().position(|word| word.is_among("echo printf <<<"))?;
    let is_text =
        |word: &&BareWord<'_>| !word.text.starts_with('-') && !word.bare().starts_with('%');
    let text = command[source + 1..].iter().find(is_text)?;
    let rest = &line[command[0].at..];
    let mut sudo_options = rest
        .split("sudo ")
        .skip(1)
        .flat_map(|it| it.split(' ').take_while(|word| word.starts_with('-')));
    (READS_SECRET.iter().any(|it| rest.contains(it)) || sudo_options.any(|it| it.contains('S')))
        .then_some(text.at)
}

/// The value that starts at `at`: what is in its quotes, or else the rest of the word.
fn value_at(line: &str, at: usize) -> Option<Range<usize>> {
    let rest = &line[at..];
    let (start, value) = match rest.chars().next().filter(|first| QUOTES.contains(first)) {
        Some(quote) => (at + 1, rest[1..].split(quote).next()?),
        None => {
            let word = rest.split(' ').next()?;
            (at, word.trim_end_matches(|c| QUOTES.contains(&c) || ",;)}".contains(c)))
        }
    };
    // A variable says where the secret is, and not what. `a::b` and `a==b` are code.
    let name = value.strip_prefix('$').map(|name| name.trim_start_matches('{'));
    let is_variable = name.is_some_and(|name| {
        name.starts_with('(') || name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
    });
    let is_code = rest.starts_with([':', '=']) || matches!(value, "|" | "&&" | "||");
    (!value.is_empty() && !is_variable && !is_code).then(|| start..start + value.len())
}

/// The password of `scheme://user:password@host`, or the token of `https://token@host`.
fn in_url(word: &BareWord<'_>) -> Option<Range<usize>> {
    let login = word.text.find("://")? + "://".len();
    let name = word.text[login..].rsplit_once('@')?.0;
    let Some((user, password)) = name.split_once(':') else {
        let is_token = BareWord { text: name, at: 0 }.looks_secret() && !name.contains('/');
        return is_token.then(|| word.at + login..word.at + login + name.len());
    };
    // `host:8080/@name` has a port, and no login.
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let start = word.at + login + user.len() + 1;
    (!user.contains('/') && !is_port && !password.is_empty()).then(|| start..start + password.len())
}

fn known_keys(word: &BareWord<'_>) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    let mut at = word.at;
    let is_outside = |c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c);
    for piece in word.text.split_inclusive(is_outside) {
        let key = piece.trim_end_matches(is_outside);
        if key.len() >= SHORTEST_KEY && KEY_STARTS.split(' ').any(|start| key.starts_with(start)) {
            keys.push(at..at + key.len());
        }
        at += piece.len();
    }
    keys
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn any_line_can_be_masked(
            line in "(curl|mysql|-u|-p|echo|sudo -S|token|is|a://|sk-|[ é'\"=:@;$]){0,16}"
        ) {
            let masked = mask(&line);
            prop_assert!(masked == line || masked.contains(MASK));
        }
    }
}
