//! The form that functions run in: small operations on the registers of a frame, which holds the constants too.

use pathlens_ir::{Access, BlockId, Call, Function, Name, SymbolRef, TypeRef};
use pathlens_solver::{FloatConversion, FloatOp};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Edge;
use super::trace::Probe;
use super::wide::Wide;

/// What a register holds before it is set. No narrower number is like it.
pub(super) const UNSET: u64 = 0xdead_5eed_0bad_f00d;

pub(super) type Register = u16;

/// A number is kept with zeros above its width.
#[derive(Clone, Copy)]
pub(super) struct Op {
    pub kind: Kind,
    /// 64, less the width of the operands.
    pub unused_bits: u8,
    pub to: Register,
    pub left: Register,
    pub right: Register,
    /// For a branch, where it goes if its condition holds and if not. Otherwise as the kind says.
    pub data: [u32; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Copy,
    RequireSet,
    /// Notes an index other than zero that is added to null. It has no result.
    CheckBase,
    /// Notes an index that is beyond the end of its array, where only the address is taken. It has no result.
    CheckElement,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    SignedAdd,
    SignedSub,
    SignedMul,
    SignedDiv,
    SignedRem,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    SignedShiftLeft,
    SignedShiftRight,
    /// With the unused bits of the result.
    SignExtend,
    Float(FloatOp),
    /// With the width of the result.
    FloatConvert(FloatConversion),
    /// With the size of an element, and whether the index is signed.
    Offset,
    /// With a small number of bytes.
    Member,
    /// With the size of an element.
    Distance,
    /// With whether the index is signed.
    CheckIndex,
    Compare(Relation),
    IfEqual,
    IfUnequal,
    IfLess,
    IfAtMost,
    IfSignedLess,
    IfSignedAtMost,
    Jump,
    /// A jump that counts as an edge.
    Edge,
    Mark,
    /// With an index into `switches`.
    Switch,
    /// Loads and stores come with an index into `accesses`, and bytes to add to the address.
    Load8,
    Load16,
    Load32,
    Load64,
    Store8,
    Store16,
    Store32,
    Store64,
    StorePointer,
    /// With an index into `locals`. It does nothing if the local is alive.
    Local,
    /// This and the rest are detours from the inner loop.
    Load,
    Store,
    /// With an index into `wide_ops`.
    Wide,
    Narrow,
    Widen,
    /// In code that has a layout, these compare pointers, and take the place of `Distance`.
    Order(Relation),
    Gap,
    EndScope,
    /// With the size.
    CopyBytes,
    ZeroBytes,
    /// With the size of an element.
    Allocate,
    /// With the unit and the type.
    View,
    StartArguments,
    NextArgument,
    /// With an index into `sites`.
    Call,
    /// With the size of a record that is returned.
    Return,
    IfEntry,
    /// With whether it is a precondition.
    Fail,
    Invalid,
    Unsupported,
    /// With an index into `probes`.
    Probe,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    SignedLess,
    SignedAtMost,
}

pub(super) struct Routine<'p> {
    pub symbol: SymbolRef,
    pub function: &'p Function,
    pub start: u32,
    pub registers: Vec<u64>,
    /// What its locals take.
    pub bytes: u32,
    pub is_variadic: bool,
}

pub(super) struct Site<'p> {
    pub call: &'p Call,
    pub unit: u32,
    pub arguments: Vec<Register>,
    /// Where the result goes, or the address that a record does.
    pub result: Register,
}

#[derive(Clone, Copy)]
pub(super) struct Local<'p> {
    pub name: Option<&'p Name>,
    pub offset: u32,
    pub size: u32,
    pub ty: TypeRef,
}

pub(super) struct Switch {
    /// Sorted, each with its first and last value and where it leads.
    pub ranges: Vec<(u64, u64, u32)>,
    pub otherwise: u32,
}

#[derive(Default)]
pub(super) struct Code<'p> {
    pub ops: Vec<Op>,
    pub routines: Vec<Routine<'p>>,
    pub sites: Vec<std::rc::Rc<Site<'p>>>,
    pub locals: Vec<Local<'p>>,
    pub accesses: Vec<Access>,
    pub switches: Vec<Switch>,
    pub wide_ops: Vec<Wide>,
    pub wide_constants: Vec<u128>,
    pub sides: FxHashMap<Edge, (SymbolRef, BlockId, BlockId)>,
    /// The operations that go a constant number of elements on, each with the size of one.
    pub strides: FxHashMap<usize, u32>,
    /// Set if runs are traced.
    pub probes: Option<Vec<Probe>>,
    /// Set if the code sees other addresses than those that the engine uses.
    pub layout: Option<u64>,
    pub numbers: Vec<u64>,
    pub marked: FxHashSet<(SymbolRef, BlockId)>,
}

impl Relation {
    #[inline(always)]
    pub(super) fn holds(self, left: u64, right: u64, unused_bits: u32) -> bool {
        let signed = |value: u64| (value << unused_bits) as i64;
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::SignedLess => signed(left) < signed(right),
            Self::SignedAtMost => signed(left) <= signed(right),
        }
    }

    pub(super) fn branch(self) -> Kind {
        [
            Kind::IfEqual,
            Kind::IfUnequal,
            Kind::IfLess,
            Kind::IfAtMost,
            Kind::IfSignedLess,
            Kind::IfSignedAtMost,
        ][self as usize]
    }
}

impl Switch {
    #[inline]
    pub(super) fn target(&self, value: u64) -> u32 {
        let range = self.ranges.get(self.ranges.partition_point(|(_, last, _)| *last < value));
        range.filter(|(first, ..)| *first <= value).map_or(self.otherwise, |(.., target)| *target)
    }
}
