mod harness;
mod measuring;
mod orders;
mod races;
