#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| sightline::fuzz::run(input));
