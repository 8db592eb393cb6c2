//! Every operation against dense arithmetic or a construction with a known answer.

mod decompositions;
mod matrix;
mod minimum_norm;
mod refusals;
mod storage;
mod support;
mod train;
