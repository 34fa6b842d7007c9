//! `check` and `diff`.

mod bad_input;
mod behavior;
mod git;
mod json;
mod mini;
mod projects;
mod ranges;
mod sarif;
mod shares;
mod store;
mod suites;
mod text;
mod tutorial;
mod watch;

/// A range check that is one too loose.
const DAYS: &str = "\
static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

int days_in(int month) {
    if (month < 0 || month > 12) return -1;
    return days[month];
}
";
