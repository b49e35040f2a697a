//! Every integration test, in one binary so that it is linked once.

mod doctor;
mod setup;
mod setup_git;
mod support;
mod zones;
