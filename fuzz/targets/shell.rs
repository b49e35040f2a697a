#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| signalbox::fuzzing::shell(input));
