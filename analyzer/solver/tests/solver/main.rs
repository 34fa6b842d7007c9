//! The simplifier against a plain evaluator, each layer against bare Z3, and the printer against `cc`.

mod chain;
mod count;
mod fixture;
mod keys;
mod layers;
mod print;
mod random;
mod repeat;
mod reuse;
mod simplify;
mod tidy;
