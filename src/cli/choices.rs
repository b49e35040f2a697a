//! Arguments that take one of a few words, and list them when given another.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray
        + Copy
        + Into<&'static str>
        + std::str::FromStr<Err = strum::ParseError>
        + Send
        + Sync,
{
    let names = T::VARIANTS.iter().map(|&variant| variant.into());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}
