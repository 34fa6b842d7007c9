//! Trees by the words that they were parsed from. A tree holds no names and no positions, so one serves a
//! declaration from save to save, and every other of its shape.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::tree::{Failure, Tree};

/// In words. When a generation is full, the trees that it has not asked for go.
const GENERATION: usize = 1 << 18;

static KNOWN: LazyLock<Mutex<Generations>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Generations {
    young: FxHashMap<Box<str>, Arc<Tree>>,
    old: FxHashMap<Box<str>, Arc<Tree>>,
    young_words: usize,
}

pub(super) fn parsed<'c>(classes: impl Iterator<Item = &'c str> + Clone) -> Result<Arc<Tree>, Failure> {
    let (mut shape, mut words) = (String::new(), 0);
    for class in classes.clone() {
        shape.extend([class, " "]);
        words += 1;
    }
    let known = || KNOWN.lock();
    if let Some(tree) = known().young.get(&*shape) {
        return Ok(tree.clone());
    }
    let old = known().old.remove(&*shape);
    let tree = old.map_or_else(|| Tree::parse(classes).map(Arc::new), Ok)?;
    let mut known = known();
    if known.young_words > GENERATION {
        (known.old, known.young_words) = (std::mem::take(&mut known.young), 0);
    }
    known.young_words += words;
    known.young.insert(shape.into(), tree.clone());
    Ok(tree)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_is_parsed_once() {
        let tree = |text: &str| parsed(text.split(' ')).ok();
        let (first, other) = (tree("int name ;").unwrap(), tree("int * name ;").unwrap());
        assert!(Arc::ptr_eq(&first, &tree("int name ;").unwrap()) && !Arc::ptr_eq(&first, &other));
        assert!(tree("int name (").is_none());
    }
}
