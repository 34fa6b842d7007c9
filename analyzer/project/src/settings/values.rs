//! The values of settings. Each error says what was expected.

use std::str::FromStr;

use pathlens_search::Order;
use serde_json::Value;

pub(super) fn list<T>(value: &Value, parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| parse(item.as_str().ok_or("expected a string or a list of strings")?)).collect()
}

pub(super) fn choice<T: clap::ValueEnum>(text: &str, expected: &str) -> Result<T, String> {
    T::from_str(text, false).map_err(|_| format!("expected {expected}"))
}

pub(super) fn whole<T: FromStr>(text: &str) -> Result<T, String> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse()
        .map_err(|_| if is_digits { "the number is too large" } else { "expected a whole number" }.into())
}

pub(super) fn positive<T: FromStr + Default + PartialEq>(text: &str) -> Result<T, String> {
    Some(whole(text)?).filter(|number| *number != T::default()).ok_or("expected at least 1".into())
}

pub(super) fn effort(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.ok_or("expected a number above 0".into())
}

pub(super) fn seconds(text: &str) -> Result<f64, String> {
    effort(text).or(Err("expected a number of seconds above 0".into()))
}

pub(super) fn shard(text: &str) -> Result<(u32, u32), String> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| positive(index).ok().zip(positive(count).ok()));
    numbers.filter(|(index, count)| index <= count).ok_or("expected K/N, with K from 1 to N".into())
}

pub(super) fn order(text: &str) -> Result<Order, String> {
    match text {
        "default" => Ok(Order::Default),
        "random" => Ok(Order::Random),
        "greedy" => Ok(Order::Greedy),
        _ => Err("expected `default`, `random` or `greedy`".into()),
    }
}

pub(super) fn define(text: &str) -> Result<String, String> {
    let name = text.split(['=', '(']).next().unwrap_or_default();
    if is_name(name) { Ok(text.to_owned()) } else { Err("expected NAME or NAME=VALUE".into()) }
}

pub(super) fn function(text: &str) -> Result<String, String> {
    if is_name(text) { Ok(text.to_owned()) } else { Err(format!("`{text}` is no function's name")) }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'))
}
