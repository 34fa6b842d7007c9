//! The mistakes that a programmer is likely to make, each as another operation in the place of one.

use fixedbitset::FixedBitSet;
use pathlens_ir::{CallResult, Program, SymbolRef};
use pathlens_solver::FloatOp;

use super::code::{Code, Kind, Op, Register, Relation, Site};
use super::memory::address_of;
use super::wide::is_wide;
use super::{Edge, Engine};

/// A constant that is copied, passed or returned has no width, and these fit any.
const SMALL: u64 = 127;

/// One mistake, in the code of one engine.
#[derive(Clone, Copy)]
pub struct Slip {
    /// Two slips of one place cannot be made together.
    pub place: usize,
    op: Op,
}

impl Engine<'_> {
    /// Every engine lists a function's in the same order.
    pub fn slips_in(&mut self, function: SymbolRef) -> Vec<Slip> {
        let address = address_of(self.inputs.vm.symbol_object(function));
        let Some(routine) = address.ok().and_then(|it| self.routine(it)) else { return vec![] };
        let start = |routine: usize| self.code.routines.get(routine).map(|it| it.start as usize);
        let places = start(routine).unwrap_or(0)..start(routine + 1).unwrap_or(self.code.ops.len());
        let (mut slips, mut slipper) =
            (vec![], Slipper { program: self.program, code: &mut self.code, routine });
        for place in places {
            slips.extend(slipper.variants(place).into_iter().map(|op| Slip { place, op }));
        }
        self.work += slips.len() as u64;
        slips
    }

    /// Whatever `run` runs has these mistakes.
    pub fn with_slips<T>(&mut self, slips: &[Slip], run: impl FnOnce(&mut Self) -> T) -> T {
        let right = Vec::from_iter(slips.iter().map(|it| self.code.ops[it.place]));
        slips.iter().for_each(|it| self.code.ops[it.place] = it.op);
        let result = run(self);
        slips.iter().zip(right).for_each(|(slip, op)| self.code.ops[slip.place] = op);
        result
    }

    /// The places that the last run came to, if it ended cleanly.
    pub fn places_run(&self) -> FixedBitSet {
        let ops = &self.code.ops;
        let mut places = FixedBitSet::with_capacity(ops.len());
        for edge in &self.coverage.edges {
            let mut at = ops[edge.index() / 2].data[1 - edge.index() % 2] as usize;
            while at < ops.len() && !places.put(at) {
                at = match ops[at].kind {
                    Kind::Jump => ops[at].data[0] as usize,
                    Kind::IfEntry => ops[at].data[1] as usize,
                    Kind::Switch | Kind::Return | Kind::Fail | Kind::Invalid | Kind::Unsupported => break,
                    kind if is_branch(kind) => break,
                    _ => at + 1,
                };
            }
        }
        places
    }
}

struct Slipper<'a, 'p> {
    program: &'p Program,
    code: &'a mut Code<'p>,
    routine: usize,
}

impl Slipper<'_, '_> {
    fn variants(&mut self, place: usize) -> Vec<Op> {
        let op = self.code.ops[place];
        let mut all = Vec::from_iter(mistaken(op.kind).map(|kind| Op { kind, ..op }));
        if matches!(op.kind, Kind::Sub | Kind::SignedSub | Kind::Float(FloatOp::Sub | FloatOp::Div)) {
            all.push(Op { left: op.right, right: op.left, ..op });
        }
        // A condition that is left out.
        if is_branch(op.kind) && self.code.sides.contains_key(&Edge::of(place, true)) {
            all.extend(op.data.map(|target| Op { data: [target; 2], ..op }));
        }
        if self.is_statement(op) {
            all.push(Op { kind: Kind::Jump, data: [place as u32 + 1; 2], ..op });
        }
        all.extend(self.with_other_elements(place, op));
        let mask = u64::MAX >> op.unused_bits;
        match op.kind {
            Kind::Copy | Kind::Return => {
                all.extend(self.near_of_any_width(op.left).into_iter().map(|left| Op { left, ..op }))
            }
            Kind::Store8 | Kind::Store16 | Kind::Store32 | Kind::Store64 | Kind::Offset => {
                all.extend(self.near(op.right, mask).into_iter().map(|right| Op { right, ..op }))
            }
            Kind::Call => all.extend(self.with_other_arguments(op)),
            Kind::Float(_) => {}
            // A test of a truth or a pointer has no number in the source.
            Kind::IfEqual | Kind::IfUnequal
                if self.constant(op.right) == Some(0) && matches!(mask, 1 | u64::MAX) => {}
            kind if mistaken(kind).is_some() || is_branch(kind) => {
                all.extend(self.near(op.left, mask).into_iter().map(|left| Op { left, ..op }));
                all.extend(self.near(op.right, mask).into_iter().map(|right| Op { right, ..op }));
            }
            _ => {}
        }
        if matches!(op.kind, Kind::And | Kind::Or) {
            all.extend(self.next_flags(op.right, mask).into_iter().map(|right| Op { right, ..op }));
        }
        all
    }

    fn is_statement(&self, op: Op) -> bool {
        let register = self.code.routines[self.routine].function.registers.get(usize::from(op.to));
        match op.kind {
            Kind::Store8
            | Kind::Store16
            | Kind::Store32
            | Kind::Store64
            | Kind::StorePointer
            | Kind::Store => true,
            Kind::CopyBytes => true,
            Kind::Call => self.code.sites[op.data[0] as usize].call.result == CallResult::Ignored,
            kind => !is_branch(kind) && register.is_some_and(|it| it.name.is_some() && !is_wide(it.ty)),
        }
    }

    /// The neighbors of an element with a constant index, or else the other direction.
    fn with_other_elements(&self, place: usize, op: Op) -> Vec<Op> {
        // A load or a store that has taken the step over has it last.
        let at = usize::from(!matches!(op.kind, Kind::Member | Kind::Offset));
        let others = match self.code.strides.get(&place) {
            Some(stride) => [op.data[at].checked_add(*stride), op.data[at].checked_sub(*stride)],
            None => [(op.kind == Kind::Offset).then(|| op.data[0].wrapping_neg()), None],
        };
        let with =
            |other: u32| Op { data: if at == 0 { [other, op.data[1]] } else { [op.data[0], other] }, ..op };
        others.into_iter().flatten().map(with).collect()
    }

    fn with_other_arguments(&mut self, op: Op) -> Vec<Op> {
        let (site, mut all) = (self.code.sites[op.data[0] as usize].clone(), vec![]);
        let types = &self.program.units()[site.unit as usize].types;
        let numbers = site
            .arguments
            .iter()
            .enumerate()
            .filter(|(at, _)| types.pointee(site.call.arguments[*at].1).is_none());
        for (position, argument) in Vec::from_iter(numbers) {
            for other in self.near_of_any_width(*argument) {
                let mut arguments = site.arguments.clone();
                arguments[position] = other;
                all.push(Op { data: [self.code.sites.len() as u32, op.data[1]], ..op });
                self.code.sites.push(Site { arguments, ..*site }.into());
            }
        }
        all
    }

    fn first_constant(&self) -> usize {
        let function = self.code.routines[self.routine].function;
        function.registers.len() + function.slots.len() + 1
    }

    fn constant(&self, register: Register) -> Option<u64> {
        let value = self.code.routines[self.routine].registers[usize::from(register)];
        (usize::from(register) >= self.first_constant()).then_some(value)
    }

    /// The registers of a constant that is off by one, or has lost its sign. None for an address.
    fn near(&mut self, register: Register, mask: u64) -> Vec<Register> {
        let is_number = |it: &u64| *it <= mask && (*it >> 32 == 0 || !*it >> 32 == 0);
        let Some(value) = self.constant(register).filter(is_number) else { return vec![] };
        let lost_sign = (mask > SMALL && value > mask / 2 + 1).then(|| value.wrapping_neg());
        self.holding(
            [Some(value.wrapping_add(1)), value.checked_sub(1), lost_sign].into_iter().flatten(),
            mask,
        )
    }

    /// The same for one that has no width. Only a negative one shows that.
    fn near_of_any_width(&mut self, register: Register) -> Vec<Register> {
        let is_negative =
            |mask: &u64| self.constant(register).is_some_and(|it| mask.wrapping_sub(it) < SMALL);
        let mask = [u32::MAX.into(), u64::MAX].into_iter().find(is_negative);
        self.near(register, mask.unwrap_or(SMALL))
    }

    /// The same for the bits beside a flag.
    fn next_flags(&mut self, register: Register, mask: u64) -> Vec<Register> {
        let flag = self.constant(register).filter(|it| it.is_power_of_two());
        self.holding(flag.into_iter().flat_map(|it| [it << 1, it >> 1]).filter(|it| it & mask > 1), mask)
    }

    fn holding(&mut self, others: impl Iterator<Item = u64>, mask: u64) -> Vec<Register> {
        let (first, registers) = (self.first_constant(), &mut self.code.routines[self.routine].registers);
        let register = |other: u64| {
            let known = registers[first..].iter().position(|it| *it == other & mask);
            let at = Register::try_from(known.map_or(registers.len(), |it| first + it)).ok()?;
            registers.extend(known.is_none().then_some(other & mask));
            Some(at)
        };
        others.filter_map(register).collect()
    }
}

fn is_branch(kind: Kind) -> bool {
    use Kind::{IfAtMost, IfEqual, IfLess, IfSignedAtMost, IfSignedLess, IfUnequal};
    matches!(kind, IfEqual | IfUnequal | IfLess | IfAtMost | IfSignedLess | IfSignedAtMost)
}

/// Another boundary, or another operator.
fn mistaken(kind: Kind) -> Option<Kind> {
    const PAIRS: [[Kind; 2]; 15] = [
        [Kind::IfLess, Kind::IfAtMost],
        [Kind::IfSignedLess, Kind::IfSignedAtMost],
        [Kind::Compare(Relation::Less), Kind::Compare(Relation::AtMost)],
        [Kind::Compare(Relation::SignedLess), Kind::Compare(Relation::SignedAtMost)],
        [Kind::Compare(Relation::Equal), Kind::Compare(Relation::Unequal)],
        [Kind::Float(FloatOp::Lt), Kind::Float(FloatOp::Le)],
        [Kind::Float(FloatOp::Add), Kind::Float(FloatOp::Sub)],
        [Kind::Float(FloatOp::Mul), Kind::Float(FloatOp::Div)],
        [Kind::Add, Kind::Sub],
        [Kind::SignedAdd, Kind::SignedSub],
        [Kind::Div, Kind::Rem],
        [Kind::SignedDiv, Kind::SignedRem],
        [Kind::And, Kind::Or],
        [Kind::ShiftLeft, Kind::ShiftRight],
        [Kind::SignedShiftLeft, Kind::SignedShiftRight],
    ];
    match kind {
        Kind::Mul => Some(Kind::Add),
        Kind::SignedMul => Some(Kind::SignedAdd),
        Kind::Xor => Some(Kind::Or),
        _ => PAIRS.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|it| *it == kind)?])),
    }
}
