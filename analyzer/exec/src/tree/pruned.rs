//! The part of a tree that outlasts its search, in about two bytes for each item.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Mark, Tree};

/// Set in a code whose higher bits are in the one before.
const IS_LONG: u16 = 1 << 15;

/// Lists that share their beginnings. Loops repeat items, so each distinct one is held once.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pruned<T> {
    distinct: Vec<T>,
    /// Indexes into `distinct`, limb after limb.
    codes: Vec<u16>,
    /// Where each limb starts among the codes, and the list that it grows from.
    limbs: Vec<(u32, Mark)>,
}

impl<T> Default for Pruned<T> {
    fn default() -> Self {
        Self { distinct: vec![], codes: vec![], limbs: vec![] }
    }
}

impl<T: Copy + Eq + Hash> Pruned<T> {
    /// Only these lists, and of their items what `keep` gives. It is shown each item with the one before. The marks
    /// are where the lists now end.
    pub(crate) fn of<S>(
        tree: &Tree<S>,
        ends: &[Mark],
        mut keep: impl FnMut(Option<&S>, &S) -> Option<T>,
    ) -> (Self, Vec<Mark>) {
        let (mut this, mut numbers, mut fresh) = (Self::default(), FxHashMap::default(), vec![]);
        // For each mark in the tree, one more than its mark here.
        let mut known = vec![0; tree.len() + 1];
        known[0] = 1;
        let copy = |end: &Mark| {
            fresh.extend(tree.marks(*end).take_while(|(mark, _)| known[mark.0 as usize] == 0));
            let stem = fresh.last().map_or(*end, |(mark, _)| tree.0[mark.0 as usize - 1].0);
            let (mut end, mut before) = (Mark(known[stem.0 as usize] - 1), tree.back_from(stem).next());
            for (mark, item) in fresh.drain(..).rev() {
                if let Some(kept) = keep(before.replace(item), item) {
                    let number = *numbers.entry(kept).or_insert_with(|| {
                        this.distinct.push(kept);
                        this.distinct.len() - 1
                    });
                    this.push(&mut end, number);
                }
                known[mark.0 as usize] = end.0 + 1;
            }
            end
        };
        let ends = ends.iter().map(copy).collect();
        this.codes.shrink_to_fit();
        (this, ends)
    }
}

impl<T> Pruned<T> {
    pub(crate) fn distinct(&self) -> &[T] {
        &self.distinct
    }

    pub(crate) fn map<U>(self, convert: impl FnMut(T) -> U) -> Pruned<U> {
        Pruned {
            distinct: self.distinct.into_iter().map(convert).collect(),
            codes: self.codes,
            limbs: self.limbs,
        }
    }

    /// Newest first.
    pub(crate) fn back_from(&self, mut end: Mark) -> impl Iterator<Item = &T> {
        let mut codes = [].iter();
        std::iter::from_fn(move || {
            if codes.len() == 0 {
                let limb = self.limbs.partition_point(|(start, _)| *start < end.0).checked_sub(1)?;
                let (start, stem) = self.limbs[limb];
                codes = self.codes[start as usize..std::mem::replace(&mut end, stem).0 as usize].iter();
            }
            let code = *codes.next_back()?;
            let high = if code & IS_LONG == 0 { 0 } else { *codes.next_back()? };
            Some(&self.distinct[usize::from(high) << 15 | usize::from(code & !IS_LONG)])
        })
    }

    fn push(&mut self, end: &mut Mark, number: usize) {
        if self.limbs.is_empty() || end.0 as usize != self.codes.len() {
            self.limbs.push((self.codes.len() as u32, *end));
        }
        match number >> 15 {
            0 => self.codes.push(number as u16),
            high => self.codes.extend([high as u16, number as u16 | IS_LONG]),
        }
        *end = Mark(self.codes.len() as u32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_beginning_is_held_once() {
        for length in [3, 70_000] {
            let (mut tree, mut stem) = (Tree::default(), Mark::default());
            (1..=length).flat_map(|item| [item, -1]).for_each(|item| tree.push(&mut stem, item));
            let mut ends = [stem; 4];
            ends.iter_mut().zip([2, 1, -6, 7]).for_each(|(end, item)| tree.push(end, item));

            let wanted = [ends[1], ends[0], ends[2], Mark::default()];
            let (pruned, ends) = Pruned::of(&tree, &wanted, |_, item| (*item > 0).then_some(*item));
            for (end, old) in ends.into_iter().zip(wanted) {
                assert!(pruned.back_from(end).eq(tree.back_from(old).filter(|item| **item > 0)));
            }
            assert_eq!(pruned.codes.len() as i32, length + (length - (1 << 15)).max(0) + 2);
        }
    }
}
