//! `team join` beside `psql`, with the same string, variables and files.

use super::cluster::PASSWORD;
use super::{Cluster, repository};
use crate::support::{Ran, World};

/// `root` signs `middle` and most of the rest. Each server's key is `server.key`.
const CERTIFICATES: &str = r#"
    key() { openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:prime256v1 -out $1.key; }
    for name in root middle other server team; do key $name; done
    own() { openssl req -x509 -key $2.key -out $1.crt -subj /CN=$3; }
    issue() {
        printf '%b\n' "$5" > extensions
        openssl req -new -key $2.key -subj /CN=$3 |
            openssl x509 -req -CA $4.crt -CAkey $4.key -out $1.crt ${5:+-extfile extensions} $6
    }
    own root root root; own other other other; own self server db.test
    issue middle middle middle root basicConstraints=CA:true
    issue regular server ignored.test root subjectAltName=DNS:db.test
    issue common server db.test root basicConstraints=CA:false
    issue deep server db.test middle subjectAltName=DNS:db.test
    issue clients server db.test root extendedKeyUsage=clientAuth
    issue expired server db.test root subjectAltName=DNS:db.test '-days -1'
    issue old server db.test root
    issue team team team root
    openssl req -new -key root.key -subj /CN=root |
        openssl x509 -req -key root.key -days -1 -out lapsed.crt
    openssl req -x509 -key root.key -subj /CN=root -out shallow.crt \
        -addext basicConstraints=CA:true,pathlen:0 -config /dev/null
    cat root.crt middle.crt > both.crt; cat shallow.crt middle.crt > too-deep.crt
    touch index; echo 01 > number
    printf '[ca]\ndefault_ca=it\n[it]\ndatabase=index\ncrlnumber=number\ndefault_md=sha256' > ca.conf
    ca='openssl ca -config ca.conf -cert root.crt -keyfile root.key -crldays 9'
    $ca -gencrl -out empty.crl; $ca -revoke regular.crt; $ca -gencrl -out revoked.crl
    openssl pkey -in team.key -aes256 -passout pass:secret -out locked.key
"#;
const ANY_WAY: &str = "host all all 127.0.0.1/32 password\nlocal all all password";

struct Bench {
    cluster: Cluster,
    world: World,
}

impl Bench {
    /// With the certificates in the working directory, and the password in `~/.pgpass`.
    fn new() -> Self {
        let bench = Self { cluster: Cluster::start(), world: repository() };
        bench.cluster.sh(CERTIFICATES);
        let folder = bench.cluster.path("").display().to_string();
        bench.world.sh(&format!(
            "umask 077; cp {folder}/*.cr[tl] {folder}/*.key .; mkdir ~/.postgresql
             echo '*:*:*:team:{PASSWORD}' > ~/.pgpass"
        ));
        bench
    }

    fn restart(&self, settings: &str, access: &str) {
        self.cluster.sh(&format!("echo '{access}' > data/pg_hba.conf"));
        self.cluster.configure(settings);
        self.cluster.kill();
        self.cluster.resume();
    }

    fn serve(&self, certificate: &str, access: &str) {
        let files =
            format!("ssl_cert_file = '../{certificate}.crt'\nssl_key_file = '../server.key'");
        self.restart(&format!("ssl = on\nssl_ca_file = '../root.crt'\n{files}\n"), access);
    }

    /// Whether `psql` connects, and what `team join` does. Both reach only this cluster.
    fn try_both(&self, variables: &str, string: &str) -> (bool, Ran) {
        let port = self.cluster.port;
        let usual = format!("PGPORT={port} PGUSER=team PGDATABASE=postgres PGSYSCONFDIR=~/etc");
        let run = |line| self.world.run(&format!("{usual} PGHOST=127.0.0.1 {variables} {line}"));
        let psql = run(format!("psql -Xw -d '{string}' -c 'SELECT 1'"));
        (psql.status == Some(0), run(format!("signalbox team join '{string}'")))
    }

    #[track_caller]
    fn both_connect(&self, variables: &str, string: &str) {
        let (psql_connects, join) = self.try_both(variables, string);
        assert!(psql_connects, "psql did not connect");
        join.ok();
    }

    #[track_caller]
    fn both_refuse(&self, variables: &str, string: &str, cause: &str) {
        let (psql_connects, join) = self.try_both(variables, string);
        assert!(!psql_connects, "psql connected");
        join.failed(&[cause]);
    }

    #[track_caller]
    fn only_psql_connects(&self, string: &str, cure: &str) {
        let (psql_connects, join) = self.try_both("", string);
        assert!(psql_connects, "psql did not connect");
        join.failed(&[cure]);
    }
}

fn verifying(how: &str, host: &str, roots: &str) -> String {
    format!("hostaddr=127.0.0.1 host={host}.test sslmode=verify-{how} sslrootcert={roots}.crt")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn keywords_services_and_the_password_file() {
    let bench = Bench::new();
    let port = bench.cluster.port;
    for string in [
        "",
        "postgres",
        "gssencmode=disable sslcompression=0 client_encoding=UTF8 fallback_application_name=x",
        "keepalives_count=3 connect_timeout=0 target_session_attrs=primary sslmode=allow",
        "postgresql:///postgres?gssencmode=prefer&sslsni=0",
    ] {
        bench.both_connect("", string);
    }
    bench.both_refuse("PGGSSENCMODE=require", "", "gssencmode=disable");
    bench.both_refuse("", "requiressl=1", "does not support TLS");
    bench.only_psql_connects("replication=database", "leave `replication` out");

    let services =
        "# Ours\r\n[other]\r\ndbname=no\r\n\r\n[team]\r\ndbname=postgres\r\ndbname=no\r\n";
    bench.world.write("../home/.pg_service.conf", services);
    bench.world.write("../home/etc/pg_service.conf", "[shared]\ndbname=postgres\n");
    bench.world.write("services", "[named]\ndbname=postgres\n[broken]\nsecret\n");
    bench.both_connect("PGDATABASE=no", "service=team");
    bench.both_connect("PGDATABASE=no PGSERVICE=shared", "postgresql://");
    bench.both_connect("PGDATABASE=no PGSERVICE=named PGSERVICEFILE=services", "");
    bench.both_connect("PGSERVICE=other", "dbname=postgres");
    bench.both_refuse("", "service=absent", "~/.pg_service.conf");
    bench.both_refuse("PGSERVICEFILE=services", "service=broken", "line 4");

    // The first host is a folder with no socket in it.
    let folder = bench.cluster.path("data").display().to_string();
    let two_hosts = format!("host={},127.0.0.1", bench.world.root.display());
    bench.world.write("../home/.pgpass", format!("127.0.0.1:{port}:postgres:team:{PASSWORD}\n"));
    bench.both_connect("", &two_hosts);
    bench.restart(&format!("unix_socket_directories = '{folder}'\n"), ANY_WAY);
    bench.world.write("../home/.pgpass", format!("{folder}:*:*:*:{PASSWORD}\n"));
    bench.both_connect("", &format!("host={folder} sslmode=verify-full"));
    bench.world.sh("chmod 644 ~/.pgpass");
    bench.both_refuse("", &format!("host={folder}"), "chmod 600");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_given_up_or_taken_up_when_the_server_insists() {
    let bench = Bench::new();
    bench.serve("regular", "hostnossl all all 127.0.0.1/32 password");
    bench.both_connect("", "sslmode=prefer");
    bench.both_refuse("", "sslmode=require", "pg_hba.conf");
    bench.serve("regular", "hostssl all all 127.0.0.1/32 password");
    bench.both_connect("", "sslmode=allow");
    bench.both_refuse("", "password=wrong", "password authentication failed");
    bench.restart("ssl_max_protocol_version = 'TLSv1.2'\n", ANY_WAY);
    bench.both_connect("", "sslmode=require");
    bench.both_refuse("", "sslmode=require ssl_min_protocol_version=TLSv1.3", "TLS");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn certificates_as_postgresql_s_own_instructions_make_them() {
    let bench = Bench::new();
    bench.serve("self", ANY_WAY);
    bench.both_connect("", "sslmode=require");
    bench.both_connect("", &verifying("full", "db", "self"));
    bench.both_refuse("", &verifying("full", "wrong", "self"), "not valid for name");
    bench.both_refuse("", &verifying("ca", "db", "root"), "sslrootcert");

    bench.serve("common", ANY_WAY);
    bench.both_connect("", &verifying("full", "DB", "root"));
    bench.both_refuse("", &verifying("full", "wrong", "root"), "not valid for name");

    // From version 3.2 on, OpenSSL no longer makes certificates of version 1.
    let is_version_1 = bench.world.sh("openssl x509 -in old.crt -text").contains("Version: 1");
    for protocol in ["TLSv1.2", "TLSv1.3"] {
        bench.serve("old", ANY_WAY);
        bench.both_connect("", &format!("sslmode=require ssl_max_protocol_version={protocol}"));
    }
    match is_version_1 {
        true => bench.only_psql_connects(&verifying("ca", "db", "root"), "issue it again"),
        false => bench.both_connect("", &verifying("ca", "db", "root")),
    }

    bench.serve("regular", "hostssl all all 127.0.0.1/32 cert");
    bench.both_refuse("", "", "certificate");
    let locked = "sslmode=require sslcert=team.crt sslkey=locked.key sslpassword=secret";
    bench.only_psql_connects(locked, "openssl pkey");
    bench.world.sh("for it in crt key; do cp -p team.$it ~/.postgresql/postgresql.$it; done");
    bench.both_connect("", "");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn verifying_checks_all_that_libpq_checks() {
    let bench = Bench::new();
    let full = verifying("full", "db", "root");
    bench.serve("regular", ANY_WAY);
    bench.both_connect("", &format!("{full} sslcrl=empty.crl"));
    bench.both_refuse("", &verifying("full", "ignored", "root"), "not valid for name");
    bench.both_refuse("", &verifying("ca", "db", "other"), "UnknownIssuer");
    bench.both_refuse("", &verifying("ca", "db", "lapsed"), "UnknownIssuer");
    bench.both_refuse("", &verifying("ca", "db", "regular"), "UnknownIssuer");
    bench.both_refuse("PGSSLCRL=revoked.crl", &full, "Revoked");
    bench.world.sh("mkdir lists && cp revoked.crl lists && openssl rehash lists");
    bench.both_refuse("", &format!("{full} sslcrldir=lists"), "Revoked");
    bench.world.sh("cp root.crt ~/.postgresql && cp revoked.crl ~/.postgresql/root.crl");
    bench.both_refuse("", "sslmode=require", "Revoked");
    bench.world.sh("rm ~/.postgresql/*");

    bench.serve("deep", ANY_WAY);
    bench.both_connect("", &verifying("full", "db", "both"));
    bench.both_refuse("", &verifying("full", "db", "middle"), "root authority");
    bench.both_refuse("", &verifying("full", "db", "too-deep"), "PathLenConstraintViolated");
    for unfit in ["clients", "expired"] {
        bench.serve(unfit, ANY_WAY);
        bench.both_refuse("", &full, "issue it again");
    }
}
