//! What is built on the core. Features meet in `service/`; only `runs` uses others, `lanes` and `gate`.

pub mod attention;
pub mod continuity;
pub mod gate;
pub mod lanes;
pub mod review;
pub mod runs;
pub mod team;
