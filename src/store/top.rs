//! Checkouts are stored by their path from the repository's top folder, so that history follows a
//! repository that is renamed, copied or mounted elsewhere. One outside it keeps its full path.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Stands for the top folder at the start of a JSON string. No path has a NUL in it.
const JSON_MARK: &str = r#""\u0000top"#;

thread_local! {
    /// Rusqlite converts a value without knowing its connection, so each query leaves its top here.
    static QUERYING: RefCell<Option<Arc<Top>>> = const { RefCell::new(None) };
}

pub(super) struct Top {
    folder: PathBuf,
    /// The folder as the start of a JSON string, if JSON can hold it.
    in_json: Option<String>,
}

impl Top {
    pub fn new(folder: PathBuf) -> Self {
        let json = serde_json::to_string(&folder).ok();
        let in_json = json.and_then(|json| json.strip_suffix('"').map(str::to_owned));
        Self { folder, in_json }
    }

    /// Makes it the top of every conversion on this thread, until the next query.
    pub fn enter(self: &Arc<Self>) {
        QUERYING.set(Some(Arc::clone(self)));
    }

    pub fn of_query<T>(convert: impl FnOnce(&Self) -> T) -> Option<T> {
        QUERYING.with_borrow(|top| top.as_deref().map(convert))
    }

    /// `.` for the top itself, and `./a` for what is under it.
    pub fn shorten(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.folder) {
            Ok(rest) => Path::new(".").join(rest).components().collect(),
            Err(_) => path.to_owned(),
        }
    }

    pub fn expand(&self, stored: &Path) -> PathBuf {
        match stored.strip_prefix(".") {
            Ok(rest) => self.folder.components().chain(rest.components()).collect(),
            Err(_) => stored.to_owned(),
        }
    }

    pub fn shorten_json<'a>(&self, json: &'a str) -> Cow<'a, str> {
        self.in_json.as_ref().map_or(json.into(), |folder| swap_start(json, folder, JSON_MARK))
    }

    pub fn expand_json<'a>(&self, json: &'a str) -> Cow<'a, str> {
        self.in_json.as_ref().map_or(json.into(), |folder| swap_start(json, JSON_MARK, folder))
    }
}

/// Gives each path that is `old`, or is under it, the start `new`.
fn swap_start<'a>(json: &'a str, old: &str, new: &str) -> Cow<'a, str> {
    if !json.contains(old) {
        return json.into();
    }
    let swap = |json: &str, next| json.replace(&format!("{old}{next}"), &format!("{new}{next}"));
    swap(&swap(json, '"'), '/').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_under_the_top_moves_with_it() {
        let (old, new) = (Top::new("/a/shop".into()), Top::new("/b/\"é\"".into()));
        for (before, after) in [
            ("/a/shop", "/b/\"é\""),
            ("/a/shop/.worktrees/x", "/b/\"é\"/.worktrees/x"),
            ("/a/shop-2", "/a/shop-2"),
            (".env", ".env"),
            ("", ""),
        ] {
            assert_eq!(new.expand(&old.shorten(Path::new(before))).as_os_str(), after);
            let [before, after] = [before, after].map(|path| serde_json::json!([path]).to_string());
            assert_eq!(new.expand_json(&old.shorten_json(&before)), after);
        }
    }
}
