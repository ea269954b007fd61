//! Buffers, and moving data in and out of them.

mod copy;
mod create;
mod map;
mod rules;
mod transfer;
mod typed;

modules!(copy, create, map, rules, transfer, typed);
