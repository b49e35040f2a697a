//! Every integration test, in one binary so that it is linked once.

mod control_room;
mod demo;
mod doctor;
mod gate_command;
mod gate_hooks;
mod gate_room;
mod gate_scope;
mod lanes;
mod lanes_landing;
mod lanes_room;
mod layers;
mod notes;
mod orientation;
mod runs;
mod setup;
mod setup_git;
mod stress;
mod support;
mod trouble;
mod views;
mod zones;
