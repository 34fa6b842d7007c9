//! Which parameter is the length of which pointer: from declarations, callers, callees, names and use.

mod names;
mod uses;

use pathlens_ir::{Function, Program, SymbolRef, Type, Types};
use rustc_hash::FxHashMap;

pub use self::names::names_a_length;
use self::names::{Naming, naming};
use self::uses::{Use, uses};
use crate::calls::{Argument, Callers, calls_in};

/// What a pointer parameter is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Used only as `*p`.
    Single,
    /// A string if it points to `char`, and otherwise of unknown length.
    Default,
    /// Of unknown length, and no string.
    Unsized,
    /// Declared with this many elements.
    Fixed(u64),
    /// As long as another parameter says.
    Counted {
        /// That parameter's position.
        length: usize,
        /// Whether it may instead be a string that goes on past that.
        or_terminated: bool,
        /// What shows it.
        certainty: Certainty,
    },
}

/// What shows that a parameter is a pointer's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    /// Nothing: it may as well be that of another pointer.
    Guessed,
    /// A callee takes it for that, which is enough inside the call.
    HandedOn,
    /// Its name, which is enough on a path that has checked it.
    Named,
    /// The body compares an index with it.
    Indexed,
    /// The declaration, or every caller.
    Stated,
}

/// How many calls away a length is looked for.
const FARTHEST_CALL: u32 = 3;

/// The shape of each parameter. That of a scalar means nothing.
pub fn shapes(program: &Program, at: SymbolRef) -> Vec<Shape> {
    program
        .remembered(at, || Shapes { program, known: FxHashMap::default() }.with_callers(at, FARTHEST_CALL))
        .to_vec()
}

struct Shapes<'a> {
    program: &'a Program,
    known: FxHashMap<(SymbolRef, u32), Vec<Shape>>,
}

impl Shapes<'_> {
    /// A length is no guess if every caller passes the true one.
    fn with_callers(&mut self, at: SymbolRef, reach: u32) -> Vec<Shape> {
        let mut shapes = self.with_callees(at, FARTHEST_CALL);
        let is_guessed =
            |it: &Shape| matches!(it, Shape::Counted { certainty, .. } if *certainty < Certainty::Stated);
        let program = self.program;
        let Some(function) = program.function(at).filter(|_| reach > 0 && shapes.iter().any(is_guessed))
        else {
            return shapes;
        };
        let (callers, types) = (Callers::of(program, at), &program.unit(at).types);
        if callers.are_unknown || callers.calls.is_empty() {
            return shapes;
        }
        for (pointer, shape) in shapes.iter_mut().enumerate() {
            let Shape::Counted { length, .. } = *shape else { continue };
            let stride =
                types.pointee(function.parameters[pointer].ty).and_then(|to| types.size(to)).unwrap_or(1);
            let is_given =
                callers.calls.iter().all(|call| match (call.argument(pointer), call.argument(length)) {
                    (Argument::Object { size }, Argument::Number(count)) => {
                        count.checked_mul(stride.into()) == Some(size.into())
                    }
                    (Argument::Parameter(own), Argument::Parameter(count)) => {
                        call.caller == at && (own, count) == (pointer, length)
                            || self.with_callers(call.caller, reach - 1)[own] == Shape::stated(count)
                    }
                    _ => false,
                });
            if is_given {
                *shape = Shape::stated(length);
            }
        }
        shapes
    }

    /// Two parameters that are handed on as a pointer and its length are taken for such.
    fn with_callees(&mut self, at: SymbolRef, reach: u32) -> Vec<Shape> {
        let program = self.program;
        let Some(function) = program.function(at) else { return vec![] };
        if let Some(known) = self.known.get(&(at, reach)) {
            return known.clone();
        }
        let mut shapes = own_shapes(program, at, function);
        let types = &program.unit(at).types;
        for call in calls_in(program, at).into_iter().filter(|_| reach > 0) {
            let is_open = |it: &Argument| {
                matches!(it, Argument::Parameter(own) if shapes[*own] == Shape::Default
                && types.pointee(function.parameters[*own].ty).is_some())
            };
            if !call.arguments.iter().any(is_open) {
                continue;
            }
            for (position, theirs) in self.with_callees(call.callee, reach - 1).into_iter().enumerate() {
                let Shape::Counted { length, certainty: Certainty::Indexed | Certainty::Stated, .. } = theirs
                else {
                    continue;
                };
                let (Argument::Parameter(pointer), Argument::Parameter(length)) =
                    (call.argument(position), call.argument(length))
                else {
                    continue;
                };
                let pointee = types.pointee(function.parameters[pointer].ty);
                if shapes[pointer] == Shape::Default {
                    let or_terminated = pointee.is_some_and(|it| types.is_plain_char(it));
                    shapes[pointer] =
                        Shape::Counted { length, or_terminated, certainty: Certainty::HandedOn };
                }
            }
        }
        self.known.entry((at, reach)).or_insert(shapes).clone()
    }
}

impl Shape {
    fn stated(length: usize) -> Self {
        Self::Counted { length, or_terminated: false, certainty: Certainty::Stated }
    }
}

/// Going by the declaration and the body alone.
fn own_shapes(program: &Program, at: SymbolRef, function: &Function) -> Vec<Shape> {
    let (types, symbol) = (&program.unit(at).types, program.symbol(at));
    let signature = Signature { function, types, uses: uses(function, types) };
    let mut lengths: Vec<Option<(usize, Naming)>> = vec![None; function.parameters.len()];
    let pointers: Vec<_> = (0..lengths.len()).filter(|at| signature.may_be_array(*at)).collect();
    let integers = (0..lengths.len()).filter(|at| signature.is_integer(*at));
    let mut unclaimed = vec![];
    for length in integers {
        match pointers
            .iter()
            .find(|pointer| signature.naming(length, **pointer) == Some(Naming::AfterPointer))
        {
            Some(pointer) => lengths[*pointer] = Some((length, Naming::AfterPointer)),
            None => unclaimed.push(length),
        }
    }
    for length in unclaimed {
        let is_open = |at: &usize| pointers.contains(at) && lengths[*at].is_none();
        let mut beside: Vec<_> = (0..length).rev().take_while(is_open).collect();
        if beside.is_empty() {
            beside = (length + 1..lengths.len()).take_while(is_open).collect();
        }
        for pointer in beside {
            // `int a[3]` says more than an `n` beside it does.
            let is_declared = function.parameters[pointer].declared_length.is_some();
            let naming =
                signature.naming(length, pointer).filter(|naming| !is_declared || *naming > Naming::Weak);
            lengths[pointer] = naming.map(|naming| (length, naming));
        }
    }
    let shape = |at: usize| {
        let parameter = &function.parameters[at];
        let access = symbol.attributes.accesses.iter().find(|access| access.pointer == at);
        let count = (&*symbol.name == "main" && at == 1).then_some(0);
        let stated = parameter.length_parameter.or(access.and_then(|access| access.size)).or(count);
        match (
            stated.filter(|at| *at < lengths.len() && signature.is_integer(*at)),
            signature.shape(at, &lengths),
        ) {
            (Some(length), _) => Shape::stated(length),
            (None, shape @ Shape::Counted { .. }) => shape,
            // `a[1]` is the old way to write an array of any length.
            (None, shape) => {
                parameter.declared_length.filter(|length| *length > 1).map_or(shape, Shape::Fixed)
            }
        }
    };
    (0..lengths.len()).map(shape).collect()
}

struct Signature<'a> {
    function: &'a Function,
    types: &'a Types,
    uses: Vec<Use>,
}

impl Signature<'_> {
    fn pointee(&self, at: usize) -> Option<&Type> {
        self.types.pointee(self.function.parameters[at].ty).map(|pointee| self.types.bare(pointee))
    }

    fn is_text(&self, at: usize) -> bool {
        self.types
            .pointee(self.function.parameters[at].ty)
            .is_some_and(|pointee| self.types.is_plain_char(pointee))
    }

    fn is_read_only(&self, at: usize) -> bool {
        self.types
            .pointee(self.function.parameters[at].ty)
            .is_some_and(|to| self.types.qualifiers(to).constant)
    }

    fn is_integer(&self, at: usize) -> bool {
        matches!(self.types.bare(self.function.parameters[at].ty), Type::Int { name, .. } if &**name != "char")
    }

    fn may_be_array(&self, at: usize) -> bool {
        let used = self.uses[at];
        let is_named = || {
            (0..self.uses.len()).any(|length| {
                self.is_integer(length) && self.naming(length, at) == Some(Naming::AfterPointer)
            })
        };
        match self.pointee(at) {
            None | Some(Type::Function(_)) => false,
            Some(Type::Record(_)) => (used.is_indexed && used.is_stepped) || is_named(),
            Some(Type::Void) if used.is_context || (used.is_record && !self.is_before_length(at)) => {
                is_named()
            }
            Some(_) => used.has_offset || used.is_passed || self.is_text(at),
        }
    }

    fn is_before_length(&self, at: usize) -> bool {
        at + 1 < self.uses.len() && self.is_integer(at + 1) && self.naming(at + 1, at).is_some()
    }

    fn naming(&self, length: usize, pointer: usize) -> Option<Naming> {
        naming(&self.function.parameters[length].name, &self.function.parameters[pointer].name)
    }

    fn shape(&self, at: usize, lengths: &[Option<(usize, Naming)>]) -> Shape {
        let used = self.uses[at];
        let Some((length, naming)) = lengths[at] else {
            let is_bounded =
                self.uses.get(at + 1).is_some_and(|next| next.is_bound && self.is_integer(at + 1));
            return match self.is_text(at) {
                true if self.function.parameters[at].declared_length.is_some() => Shape::Unsized,
                true if is_bounded && used.is_indexed && !used.is_scanned => Shape::Unsized,
                false if !used.has_offset && !used.is_passed => Shape::Single,
                _ => Shape::Default,
            };
        };
        let sharers = lengths.iter().filter(|other| other.is_some_and(|(other, _)| other == length)).count();
        let has_second_factor = length + 1 < self.uses.len()
            && self.is_integer(length + 1)
            && self.naming(length + 1, at).is_some()
            && lengths.iter().flatten().all(|(claimed, _)| *claimed != length + 1);
        let is_scaled = used.is_scaled || self.uses[length].is_scaled;
        let bounds_index =
            |integer: usize| self.is_integer(integer) && self.uses[integer].counters & used.counters != 0;
        let is_bounded_by_another = !bounds_index(length) && (0..self.uses.len()).any(bounds_index);
        // `maxLen` beside `minLen` is one end of a range of values.
        let name = self.function.parameters[length].name.to_lowercase();
        let has_minimum = self
            .function
            .parameters
            .iter()
            .any(|other| name.contains("max") && other.name.to_lowercase() == name.replace("max", "min"));
        // `items[count++]` appends, and `points[n].x` names one record.
        let is_position = self.uses[length].is_raised
            || (self.uses[length].is_index && matches!(self.pointee(at), Some(Type::Record(_))));
        let is_doubtful = is_position
            || has_minimum
            || (is_bounded_by_another && self.uses[length].is_bound)
            || match naming {
                Naming::AfterPointer => false,
                Naming::Strong => {
                    has_second_factor
                        || (is_scaled && sharers > 1)
                        || self.uses[length].is_scaled && matches!(self.pointee(at), Some(Type::Void))
                }
                Naming::Weak => {
                    let is_out_parameter = used.is_accessed && !used.has_offset;
                    is_scaled
                        || has_second_factor
                        || is_out_parameter
                        || !(used.is_indexed || self.uses[length].is_bound)
                }
            };
        let may_be_string =
            self.is_text(at) && naming != Naming::AfterPointer && (sharers > 1 || naming == Naming::Weak);
        match is_doubtful {
            true if self.is_text(at) && used.is_scanned => Shape::Default,
            true => Shape::Unsized,
            false => Shape::Counted {
                length,
                or_terminated: may_be_string && (used.is_scanned || used.is_passed),
                certainty: match bounds_index(length) || self.uses[length].positions & used.positions != 0 {
                    // What is written may well be longer than what is read.
                    _ if sharers > 1 && !self.is_read_only(at) => Certainty::Guessed,
                    true => Certainty::Indexed,
                    false => Certainty::Named,
                },
            },
        }
    }
}
