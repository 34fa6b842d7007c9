//! Finding which parameter is the length of which pointer, from declarations, names and use.

use pathlens_ir::{
    BinaryOp, CompareOp, Function, Instruction, Operand, Program, Scalar, ShiftOp, SymbolRef, Type, Types,
};

/// What a pointer parameter is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Used only as `*p`.
    Single,
    /// A string if it points to `char`, and otherwise of unknown length.
    Default,
    /// Of unknown length, and no string.
    Unsized,
    /// Declared with this many elements.
    Fixed(u64),
    Counted {
        length: usize,
        or_terminated: bool,
        certainty: Certainty,
    },
}

/// What shows that a parameter is a pointer's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// Nothing: it may as well be that of another pointer.
    Guessed,
    /// Its name, which is enough on a path that has checked it.
    Named,
    /// The body compares an index with it.
    Indexed,
    /// The declaration.
    Stated,
}

/// How surely a name is that of a length.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Naming {
    /// `n` or `count`, which may count anything.
    Weak,
    Strong,
    /// `src_len` for `src`.
    AfterPointer,
}

const STRONG: [&str; 11] =
    ["length", "len", "size", "sz", "siz", "capacity", "cap", "nbytes", "bytes", "avail", "left"];
const WEAK: [&str; 12] =
    ["count", "cnt", "num", "max", "nmemb", "nelem", "nelems", "nitems", "remaining", "argc", "n", "l"];

pub(super) fn names_a_length(name: &str, pointer: &str) -> Option<Naming> {
    let squeeze = |text: &str| text.replace('_', "").to_lowercase();
    let (name, pointer) = (squeeze(name), squeeze(pointer));
    // The size of one element is no length.
    if ["elem", "item", "word", "stride"].iter().any(|word| name.starts_with(word)) && name.ends_with("size")
    {
        return None;
    }
    let rest = |word: &&str| name.strip_suffix(*word).or_else(|| name.strip_prefix(*word));
    let is_stem = |stem: &str| {
        let stem = stem.strip_prefix("of").unwrap_or(stem).trim_end_matches('s');
        !stem.is_empty()
            && (pointer.trim_end_matches('s') == stem || (stem.len() > 2 && pointer.starts_with(stem)))
    };
    let digits_match =
        |stem: &str| stem.chars().all(|digit| digit.is_ascii_digit()) && pointer.ends_with(stem);
    if STRONG
        .iter()
        .chain(&WEAK)
        .filter_map(rest)
        .any(|stem| is_stem(stem) || (!stem.is_empty() && digits_match(stem)))
    {
        Some(Naming::AfterPointer)
    } else if STRONG
        .iter()
        .filter_map(rest)
        .any(|stem| matches!(stem, "" | "max" | "buf" | "buffer" | "data" | "in" | "out"))
    {
        Some(Naming::Strong)
    } else if WEAK.contains(&&*name)
        || ["len", "length", "size", "count"].iter().any(|word| name.ends_with(word))
    {
        Some(Naming::Weak)
    } else {
        None
    }
}

/// The shape of each parameter. That of a scalar means nothing.
pub(super) fn shapes(program: &Program, at: SymbolRef, function: &Function) -> Vec<Shape> {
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
            (Some(length), _) => {
                Shape::Counted { length, or_terminated: false, certainty: Certainty::Stated }
            }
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

/// What the function's own body does with a parameter.
#[derive(Clone, Copy, Default)]
struct Use {
    /// Given an offset that is no member's.
    is_indexed: bool,
    /// Moved by whole elements, which `p->items[i]` does not do.
    is_stepped: bool,
    has_offset: bool,
    is_passed: bool,
    /// Read or written through, at any offset.
    is_accessed: bool,
    /// Cast to point to a struct, as a handle is.
    is_record: bool,
    /// Multiplied, or indexed by a product.
    is_scaled: bool,
    /// An integer that is ordered against a variable, as a loop's bound is.
    is_bound: bool,
    /// One of its elements is compared with zero.
    is_scanned: bool,
    /// An integer that is itself an index.
    is_index: bool,
    /// An integer that is assigned its own sum with a constant.
    is_raised: bool,
    /// The variables that index it, or that it is ordered against, each as one bit of a hash.
    counters: u64,
    /// Likewise, the parameters that do.
    positions: u64,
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
            Some(Type::Void) if used.is_record && !self.is_before_length(at) => is_named(),
            Some(_) => used.has_offset || used.is_passed || self.is_text(at),
        }
    }

    fn is_before_length(&self, at: usize) -> bool {
        at + 1 < self.uses.len() && self.is_integer(at + 1) && self.naming(at + 1, at).is_some()
    }

    fn naming(&self, length: usize, pointer: usize) -> Option<Naming> {
        names_a_length(&self.function.parameters[length].name, &self.function.parameters[pointer].name)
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

/// What a register was last made from, reading the body top to bottom.
#[derive(Clone, Copy, Default)]
struct Source {
    parameter: Option<usize>,
    element_of: Option<usize>,
    is_product: bool,
    /// A constant was added to the parameter, or taken from it.
    is_shifted: bool,
    /// The variables that it was computed from, as in [`Use::counters`].
    counters: u64,
}

fn uses(function: &Function, types: &Types) -> Vec<Use> {
    let mut uses = vec![Use::default(); function.parameters.len()];
    let mut sources = vec![Source::default(); function.registers.len()];
    for (index, parameter) in function.parameters.iter().enumerate() {
        sources[parameter.register.index()].parameter = Some(index);
    }
    let mut raised = None;
    for (instruction, _) in function.blocks.iter().flat_map(|block| &block.instructions) {
        let source = note_use(instruction, &sources, &mut uses);
        if let Instruction::View { pointer: Operand::Register(pointer), pointee } = instruction
            && let Some(parameter) = sources[pointer.index()].parameter
        {
            uses[parameter].is_record |= types.record(*pointee).is_some();
        }
        if let Instruction::Offset { base: Operand::Register(base), scale, .. } = instruction
            && let Some(parameter) = sources[base.index()].parameter
        {
            let stride = types.pointee(function.parameters[parameter].ty).and_then(|to| types.size(to));
            uses[parameter].is_stepped |= stride == Some(scale.unsigned_abs());
        }
        let Some(result) = instruction.result() else { continue };
        let is_parameter = function.parameters.iter().any(|parameter| parameter.register == result);
        if let (Some(moved), true) = (source.parameter, is_parameter) {
            uses[moved].is_indexed |= function.registers[result.index()].ty == Scalar::Pointer;
        }
        if let Instruction::Binary { op: BinaryOp::Add, .. } = instruction {
            raised = source.parameter.map(|parameter| (parameter, result));
        }
        if let (Some((parameter, sum)), true) = (raised, is_parameter) {
            uses[parameter].is_raised |= result == function.parameters[parameter].register
                && (result == sum
                    || matches!(instruction, Instruction::Copy { value, .. } if *value == Operand::Register(sum)));
        }
        if !is_parameter {
            let is_variable = function.registers[result.index()].name.is_some();
            let counters = if is_variable { 1 << (result.index() % 64) } else { source.counters };
            sources[result.index()] = Source { counters, ..source };
        }
    }
    uses
}

/// Notes what an instruction does with parameters, and says what its result is made from.
fn note_use(instruction: &Instruction, sources: &[Source], uses: &mut [Use]) -> Source {
    let of = |operand: &Operand| {
        if let Operand::Register(at) = operand { sources[at.index()] } else { Source::default() }
    };
    let mut mark = |parameter: Option<usize>, note: &dyn Fn(&mut Use)| {
        parameter.into_iter().for_each(|at| note(&mut uses[at]))
    };
    let position = |operand: &Operand| of(operand).parameter.map_or(0, |at| 1 << (at % 64));
    let is_variable = |operand: &Operand| matches!(operand, Operand::Register(_));
    match instruction {
        Instruction::Copy { value, .. } | Instruction::Convert { value, .. } => return of(value),
        Instruction::Offset { base, index, .. } => {
            mark(of(base).parameter, &|used| {
                used.has_offset = true;
                used.is_indexed |= is_variable(index);
                used.is_scaled |= of(index).is_product;
                used.counters |= of(index).counters;
                used.positions |= position(index);
            });
            mark(of(index).parameter.filter(|_| !of(index).is_shifted), &|used| used.is_index = true);
            return of(base);
        }
        Instruction::Binary { op: BinaryOp::Mul, left, right, .. }
        | Instruction::Shift { op: ShiftOp::Left, value: left, amount: right, .. } => {
            [left, right]
                .into_iter()
                .for_each(|factor| mark(of(factor).parameter, &|used| used.is_scaled = true));
            return Source { is_product: true, ..Source::default() };
        }
        Instruction::Binary { op: BinaryOp::Add | BinaryOp::Sub, left, right, .. } => {
            let parameter = if is_variable(right) { None } else { of(left).parameter };
            return Source {
                parameter,
                element_of: None,
                is_shifted: true,
                is_product: of(left).is_product || of(right).is_product,
                counters: of(left).counters | of(right).counters,
            };
        }
        Instruction::Load { address, .. } => {
            mark(of(address).parameter, &|used| used.is_accessed = true);
            return Source { element_of: of(address).parameter, ..Source::default() };
        }
        Instruction::Compare {
            op: CompareOp::Eq | CompareOp::Ne, left, right: Operand::Constant(0), ..
        } => {
            mark(of(left).element_of, &|used| used.is_scanned = true);
            mark(of(left).parameter, &|used| used.is_bound = true);
        }
        Instruction::Compare {
            op: CompareOp::Lt | CompareOp::Le | CompareOp::Gt | CompareOp::Ge,
            left,
            right,
            ..
        } => {
            for (side, other) in [(left, right), (right, left)] {
                mark(of(side).parameter, &|used| {
                    used.is_bound = true;
                    used.counters |= of(other).counters;
                    used.positions |= position(other);
                });
            }
        }
        Instruction::Store { address, value, .. } => {
            mark(of(address).parameter, &|used| used.is_accessed = true);
            mark(of(value).parameter, &|used| used.is_passed = true);
        }
        Instruction::Call(call) => {
            for (argument, _) in &call.arguments {
                mark(of(argument).parameter, &|used| used.is_passed = true);
            }
        }
        _ => {}
    }
    Source::default()
}
