//! Makes a scene as short and plain as it can be while it still shows something.

use pathlens_exec::scene::{Argument, Scene, Variable};

use super::author::SUBJECT;

const MOST_TRIES: usize = 160;

pub(super) fn shrink(mut scene: Scene, mut holds: impl FnMut(&Scene) -> bool) -> Scene {
    let (mut skipped, mut has_shrunk) = (0, false);
    for _ in 0..MOST_TRIES {
        match plainer(&scene).into_iter().nth(skipped) {
            Some(candidate) if holds(&candidate) => (scene, has_shrunk) = (candidate, true),
            Some(_) => skipped += 1,
            None if has_shrunk => (skipped, has_shrunk) = (0, false),
            None => break,
        }
    }
    scene
}

/// Fewer acts come first, then fewer rounds, then plainer arguments.
fn plainer(scene: &Scene) -> Vec<Scene> {
    let (mut all, last) = (vec![], scene.0.len() - 1);
    let mut add = |change: &dyn Fn(&mut Scene)| {
        let mut changed = scene.clone();
        change(&mut changed);
        all.push(changed);
    };
    (last > 2).then(|| add(&|it| drop(it.0.drain(1..last))));
    (0..last).rev().for_each(|at| add(&|it| drop(it.0.remove(at))));
    for at in (1..last).filter(|at| scene.0[at - 1].deed == scene.0[*at].deed) {
        let times = scene.0[at].times;
        add(&|it| {
            it.0.remove(at);
            it.0[at - 1].times += times;
        });
    }
    // What one call puts in, another may take out.
    for most in [1, 2].into_iter().filter(|most| scene.0.iter().filter(|it| it.times > *most).count() > 1) {
        add(&|it| it.0.iter_mut().for_each(|act| act.times = act.times.min(most)));
    }
    for (at, act) in scene.0.iter().enumerate() {
        // A smaller capacity is filled sooner.
        for (position, argument) in act.arguments.iter().enumerate() {
            if let Argument::Number(number @ 3..) = *argument
                && let Some(filler) = scene.0.iter().position(|it| u64::from(it.times).abs_diff(number) <= 1)
            {
                let times = (u64::from(scene.0[filler].times) + 2 - number) as u32;
                add(&|it| (it.0[at].arguments[position], it.0[filler].times) = (Argument::Number(2), times));
            }
        }
        smaller(act.times.into(), 1).for_each(|times| add(&|it| it.0[at].times = times as u32));
    }
    for (at, act) in scene.0.iter().enumerate() {
        // An object that another call needs is made anyway.
        let is_shared = |argument: &Argument| {
            matches!(argument, Argument::Handle(_))
                && scene.0.iter().filter(|it| it.arguments.contains(argument)).count() > 1
        };
        for (position, argument) in act.arguments.iter().enumerate().filter(|it| !is_shared(it.1)) {
            plainer_arguments(argument)
                .into_iter()
                .for_each(|plain| add(&|it| it.0[at].arguments[position] = plain.clone()));
        }
    }
    all
}

fn plainer_arguments(argument: &Argument) -> Vec<Argument> {
    match argument {
        // A letter reads better than the number 1.
        Argument::Number(0x61) => vec![],
        Argument::Number(number) => smaller(*number, 1).map(Argument::Number).collect(),
        Argument::Handle(variable) if *variable != SUBJECT => {
            vec![Argument::Blank(Variable(variable.0 + (1 << 20)))]
        }
        Argument::Counter(first) => [Argument::Number(*first), Argument::Number(1)].into(),
        Argument::Buffer(buffer) => {
            let (bytes, has_one_size) = (&buffer.bytes, buffer.padding > 1);
            let lengths = smaller(bytes.len() as u64, 0).map(|it| bytes[..it as usize].to_vec());
            let readable = Vec::from_iter(
                bytes.iter().map(|it| if it.is_ascii_graphic() || *it == 0 { *it } else { b'a' }),
            );
            let tail = bytes.get(1..).map(<[u8]>::to_vec);
            let with = |bytes: Vec<u8>| {
                let padding =
                    if has_one_size { (buffer.size() - bytes.len()) as u32 } else { buffer.padding };
                Argument::Buffer(pathlens_exec::scene::Buffer { bytes, padding, ..*buffer })
            };
            let zeros = Some(vec![0; bytes.len()]).filter(|it| it != bytes && buffer.padding != 1);
            lengths
                .chain(tail)
                .chain(zeros)
                .chain((readable != *bytes).then_some(readable))
                .map(with)
                .collect()
        }
        _ => vec![],
    }
}

/// From the boldest step down to the smallest.
fn smaller(number: u64, least: u64) -> impl Iterator<Item = u64> {
    let mut all = vec![least, 2, number / 2, number - number / 8, number.saturating_sub(1)];
    all.retain(|it| (least..number).contains(it));
    all.dedup();
    all.into_iter()
}
