//! Pairs the items of a list with those that it should have, so that the rest keep their layout.

use serde_json::Value;

/// For each present item of a list, the wanted item that it becomes, if any; then those to append.
pub fn align<'a>(present: &[Value], wanted: &'a [Value]) -> (Vec<Option<&'a Value>>, &'a [Value]) {
    let mut rest = wanted;
    let mut fates = Vec::new();
    for (at, item) in present.iter().enumerate() {
        let goes = present.len() - at > rest.len() && rest.first() != Some(item);
        fates.push(if goes { None } else { rest.split_off_first() });
    }
    (fates, rest)
}
