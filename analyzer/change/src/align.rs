//! Order-preserving matches between two sequences.

/// Past this many pairs, weighing them all would hold up a save.
const MAX_TABLE: usize = 1 << 22;

/// The pairs, in order, with the greatest total weight. A weight of 0 forbids a pair.
pub(crate) fn align(
    old: &[usize],
    new: &[usize],
    is_same: impl Fn(usize, usize) -> bool,
    weight: impl Fn(usize, usize) -> u32,
) -> Vec<(usize, usize)> {
    let same = |(a, b): &(&usize, &usize)| is_same(**a, **b);
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);

    let mut pairs: Vec<_> = (0..head).map(|at| (old[at], new[at])).collect();
    // Stretches too long for one table are cut into pieces, which face each other.
    let pieces = ((old_end - head) * (new_end - head)).div_ceil(MAX_TABLE).max(1);
    let piece =
        |end: usize, at: usize| head + (end - head) * at / pieces..head + (end - head) * (at + 1) / pieces;
    for at in 0..pieces {
        pairs.extend(heaviest(&old[piece(old_end, at)], &new[piece(new_end, at)], &weight));
    }
    pairs.extend((0..tail).map(|at| (old[old_end + at], new[new_end + at])));
    pairs
}

/// The longest run, not necessarily unbroken, whose second members increase.
pub(crate) fn longest_increasing(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut ends: Vec<usize> = vec![];
    let mut previous = Vec::with_capacity(pairs.len());
    for (at, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < pair.1);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let mut run: Vec<_> =
        std::iter::successors(ends.last().copied(), |at| previous[*at]).map(|at| pairs[at]).collect();
    run.reverse();
    run
}

fn heaviest(old: &[usize], new: &[usize], weight: impl Fn(usize, usize) -> u32) -> Vec<(usize, usize)> {
    // `best[a][b]` is the greatest weight within `old[a..]` and `new[b..]`.
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for a in (0..old.len()).rev() {
        for b in (0..new.len()).rev() {
            best[a][b] =
                (best[a + 1][b + 1] + weight(old[a], new[b])).max(best[a + 1][b]).max(best[a][b + 1]);
        }
    }
    let (mut a, mut b, mut pairs) = (0, 0, vec![]);
    while a < old.len() && b < new.len() {
        let gain = weight(old[a], new[b]);
        if gain > 0 && best[a][b] == best[a + 1][b + 1] + gain {
            pairs.push((old[a], new[b]));
            (a, b) = (a + 1, b + 1);
        } else if best[a][b] == best[a + 1][b] {
            a += 1;
        } else {
            b += 1;
        }
    }
    pairs
}
