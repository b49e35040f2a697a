//! Arguments that take one of a few words, and list them when given another.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{ParseError, VariantArray};

use crate::model::session::Runtime;
use crate::runtimes;

pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Copy + Into<&'static str> + FromStr<Err = ParseError> + Send + Sync,
{
    let names = T::VARIANTS.iter().map(|&variant| variant.into());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// Lists those that Signalbox can start. The others are taken too, so that the command can say why not.
pub fn runtime() -> impl TypedValueParser<Value = Runtime> {
    let listed = Runtime::VARIANTS.iter().map(|&runtime| {
        PossibleValue::new(<&str>::from(runtime)).hide(runtimes::reach(runtime).start.is_none())
    });
    PossibleValuesParser::new(listed).try_map(|name| name.parse::<Runtime>())
}
