//! Every integration test, in one binary so that it is linked once.

mod control_room;
mod demo;
mod doctor;
mod setup;
mod setup_git;
mod support;
mod zones;
