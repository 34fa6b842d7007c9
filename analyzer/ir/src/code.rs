//! Function bodies: blocks of three-address instructions over registers that may be assigned again.

use crate::{BitField, FunctionSource, Name, NodeId, Origin, SymbolId, TypeId, index_type};

index_type!(BlockId);
index_type!(
    /// A temporary, or a scalar variable whose address is never taken. It starts out unset.
    Register
);
index_type!(
    /// A local that lives in memory.
    SlotId
);

/// How the name of the outside function that stands for some inline assembly begins.
pub const ASSEMBLY: &str = "asm ";
/// How it ends, if the assembly may change any memory.
pub const CLOBBERS_MEMORY: &str = " : memory";
/// How one of a requirement's texts begins, if it is a call that sets up the inputs.
pub const SETUP: &str = "setup ";

/// The type of a register or an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// At most 128 bits.
    Int {
        bits: u32,
        signed: bool,
    },
    /// IEEE 754 binary32 or binary64.
    Float {
        bits: u32,
    },
    Pointer,
}

impl Scalar {
    /// What comparisons give and branches take.
    pub const TRUTH: Self = Self::Int { bits: 1, signed: false };

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int { signed: true, .. })
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub registers: Vec<RegisterInfo>,
    pub slots: Vec<Slot>,
    /// Block 0 is the entry.
    pub blocks: Vec<Block>,
    /// Whether it states what it asks of its callers, so that any other array or record is a fair input.
    pub has_contract: bool,
    /// Whether a loop with no way out is a mistake, and no task.
    pub must_end: bool,
    pub source: FunctionSource,
}

/// A record or an array arrives as the address of a copy that the callee may change.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    /// Those that C adjusts to pointers are already so.
    pub ty: TypeId,
    /// The 4 of `int a[4]`.
    pub declared_length: Option<u64>,
    pub register: Register,
}

#[derive(Clone, Debug, Hash)]
pub struct RegisterInfo {
    /// `None` for a temporary. Those are reused between statements, since a fork copies all registers.
    pub name: Option<Name>,
    pub ty: Scalar,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub name: Option<Name>,
    pub ty: TypeId,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub instructions: Vec<(Instruction, Origin)>,
    pub terminator: (Terminator, Origin),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Register),
    /// The bits of a value of the type that the instruction expects, zero above its width. As a pointer, 0 is null.
    Constant(u128),
    /// The address of a function or a global.
    Symbol(SymbolId),
    /// The address of a local. Its life starts, unset, at the first use of this since the last [`Instruction::EndScope`].
    Slot(SlotId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// Reading an unset register is a fault, here as everywhere.
    Copy {
        to: Register,
        value: Operand,
    },
    /// A variable is declared with no initializer.
    Unset {
        register: Register,
    },
    /// Signed `Add`, `Sub`, `Mul`, `Div` and `Rem` fault on overflow, so wrapping arithmetic is unsigned.
    /// Integer negation is `0 - x`, and complement is `x ^ -1`.
    Binary {
        to: Register,
        op: BinaryOp,
        ty: Scalar,
        left: Operand,
        right: Operand,
    },
    /// The amount keeps its own type, so that a huge or negative one is seen.
    Shift {
        to: Register,
        op: ShiftOp,
        ty: Scalar,
        value: Operand,
        amount_ty: Scalar,
        amount: Operand,
    },
    FloatNegate {
        to: Register,
        ty: Scalar,
        value: Operand,
    },
    /// Gives a [`Scalar::TRUTH`].
    Compare {
        to: Register,
        op: CompareOp,
        ty: Scalar,
        left: Operand,
        right: Operand,
    },
    /// Converts by value to the type of `to`. Integers are cut or extended; use `Compare` to make a boolean.
    Convert {
        to: Register,
        from: Scalar,
        value: Operand,
    },
    /// `base + index * scale`, in bytes.
    Offset {
        to: Register,
        base: Operand,
        index_ty: Scalar,
        index: Operand,
        scale: i64,
    },
    /// `(left - right) / scale`, in the type of `to`.
    Distance {
        to: Register,
        left: Operand,
        right: Operand,
        scale: u64,
    },
    /// An element of an array is about to be read or written: faults unless `0 <= index < length`.
    CheckIndex {
        index_ty: Scalar,
        index: Operand,
        length: u64,
    },
    /// A pointer is converted to point to `pointee`. This tells what a `void *` input holds.
    View {
        pointer: Operand,
        pointee: TypeId,
    },
    Load {
        to: Register,
        address: Operand,
        access: Access,
    },
    Store {
        address: Operand,
        value: Operand,
        access: Access,
    },
    /// Copies a record or an array, unset bytes included.
    CopyBytes {
        to: Operand,
        from: Operand,
        size: u64,
    },
    ZeroBytes {
        to: Operand,
        size: u64,
    },
    /// Unset stack memory that lasts until the function returns. `count` is unsigned, and as wide as a pointer.
    Allocate {
        to: Register,
        count: Operand,
        element_size: u64,
    },
    /// The scope of a local ends, by any way out but a return.
    EndScope {
        slot: SlotId,
    },
    Call(Box<Call>),
    /// Points the first word at `list` to the function's extra arguments.
    StartArguments {
        list: Operand,
    },
    /// Takes the next extra argument. A record comes as the address of its copy.
    NextArgument {
        to: Register,
        list: Operand,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub ty: Scalar,
    /// A bit-field is extended to `ty` when loaded, and cut when stored.
    pub bits: Option<BitField>,
    pub volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Anything but an [`Operand::Symbol`] makes the call a branch site.
    pub callee: Operand,
    /// A function type.
    pub signature: TypeId,
    /// Already converted or promoted, with the resulting type. A record is the address of a fresh copy.
    pub arguments: Vec<(Operand, TypeId)>,
    pub result: CallResult,
    pub site: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallResult {
    Ignored,
    Register(Register),
    /// The address to copy a returned record to.
    Memory(Operand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Debug, Hash)]
pub enum Terminator {
    Jump(BlockId),
    /// `site` is `None` where the branch is no decision, as inside an assertion.
    Branch {
        condition: Operand,
        then: BlockId,
        otherwise: BlockId,
        site: Option<NodeId>,
    },
    /// One arm for each distinct target. The last takes every value that no other does.
    Switch {
        ty: Scalar,
        value: Operand,
        arms: Vec<Arm>,
        site: NodeId,
    },
    /// A record is returned by its address. `None` in a function with a result leaves that unset.
    Return(Option<Operand>),
    /// An assertion failed. One at a function's entry is a `precondition`: assumed of inputs, checked in calls.
    Fail {
        precondition: bool,
    },
    /// The function under analysis goes to `check`, whose blocks all precede `body`, and only inputs that get through
    /// to `body` count. A function that is called goes straight there. `texts` are the conditions as written.
    Require {
        check: BlockId,
        body: BlockId,
        texts: Vec<Name>,
    },
    /// The programmer promised that no input gets here.
    Unreachable,
    /// A construct that cannot be analyzed, as a noun phrase: `a nested function`.
    Unsupported(Name),
}

#[derive(Clone, Debug, Hash)]
pub struct Arm {
    /// Inclusive ranges, as bits of the switch's type. Empty in the last arm.
    pub values: Vec<(u128, u128)>,
    pub target: BlockId,
    /// The [`crate::NodeKind::Case`] that it leads to; `None` for a `default` that is not written.
    pub label: Option<NodeId>,
}

impl Block {
    /// Those of its instructions, then that of its terminator.
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.instructions.iter().map(|(_, origin)| *origin).chain([self.terminator.1])
    }
}

impl Function {
    /// Whether its signature promises that a pointer is the only way to its object.
    pub fn has_restricted_pointer(&self) -> bool {
        self.source.nodes[0].words.iter().any(|word| word.trim_matches('_') == "restrict")
    }
}

impl Terminator {
    /// The blocks that may run next, true side first.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Jump(target) => vec![*target],
            Self::Require { check, body, .. } => vec![*check, *body],
            Self::Branch { then, otherwise, .. } => vec![*then, *otherwise],
            Self::Switch { arms, .. } => arms.iter().map(|arm| arm.target).collect(),
            Self::Return(_) | Self::Fail { .. } | Self::Unreachable | Self::Unsupported(_) => vec![],
        }
    }

    pub fn operand(&self) -> Option<Operand> {
        match self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(*value),
            Self::Return(value) => *value,
            _ => None,
        }
    }

    pub fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(value),
            Self::Return(value) => value.as_mut(),
            _ => None,
        }
    }
}

impl Instruction {
    /// The register that this assigns.
    pub fn result(&self) -> Option<Register> {
        match self {
            Self::Call(call) => {
                if let CallResult::Register(to) = call.result {
                    Some(to)
                } else {
                    None
                }
            }
            _ => self.clone().result_mut().copied(),
        }
    }

    pub fn result_mut(&mut self) -> Option<&mut Register> {
        match self {
            Self::Copy { to, .. }
            | Self::Unset { register: to }
            | Self::Binary { to, .. }
            | Self::Shift { to, .. }
            | Self::FloatNegate { to, .. }
            | Self::Compare { to, .. }
            | Self::Convert { to, .. }
            | Self::Offset { to, .. }
            | Self::Distance { to, .. }
            | Self::Load { to, .. }
            | Self::Allocate { to, .. }
            | Self::NextArgument { to, .. } => Some(to),
            Self::Call(call) => match &mut call.result {
                CallResult::Register(to) => Some(to),
                _ => None,
            },
            _ => None,
        }
    }

    /// Everything that this reads.
    pub fn operands(&self) -> Vec<Operand> {
        self.clone().operands_mut().into_iter().map(|operand| *operand).collect()
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Operand> {
        match self {
            Self::Unset { .. } | Self::EndScope { .. } => vec![],
            Self::Copy { value: only, .. }
            | Self::FloatNegate { value: only, .. }
            | Self::Convert { value: only, .. }
            | Self::CheckIndex { index: only, .. }
            | Self::View { pointer: only, .. }
            | Self::Load { address: only, .. }
            | Self::ZeroBytes { to: only, .. }
            | Self::Allocate { count: only, .. }
            | Self::StartArguments { list: only }
            | Self::NextArgument { list: only, .. } => vec![only],
            Self::Binary { left, right, .. }
            | Self::Shift { value: left, amount: right, .. }
            | Self::Compare { left, right, .. }
            | Self::Offset { base: left, index: right, .. }
            | Self::Distance { left, right, .. }
            | Self::Store { address: left, value: right, .. }
            | Self::CopyBytes { to: left, from: right, .. } => vec![left, right],
            Self::Call(call) => {
                let mut operands = vec![&mut call.callee];
                operands.extend(call.arguments.iter_mut().map(|(operand, _)| operand));
                if let CallResult::Memory(address) = &mut call.result {
                    operands.push(address);
                }
                operands
            }
        }
    }
}
