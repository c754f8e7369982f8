//! Tests of the product from outside, in one binary so that they link once.

mod anomalies;
mod blend;
mod commands;
mod common;
mod drawing;
mod drawing_mealy;
mod embedding;
mod exports;
mod files;
mod flexfringe;
mod forest;
mod formats;
mod golden;
mod layers;
mod logs;
mod mealy;
mod online;
mod properties;
mod reading;
mod readme;
mod report;
mod safety;
mod scale;
mod stored;
mod study;
mod unlabelled;
