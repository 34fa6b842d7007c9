//! The steps of a block, and what they read and assign.

use crate::{BitField, NodeId, Register, Scalar, SlotId, SymbolId, TypeId};

/// How the name of the outside function that stands for some inline assembly begins.
pub const ASSEMBLY: &str = "asm ";
/// How it ends, if the assembly may change any memory.
pub const CLOBBERS_MEMORY: &str = " : memory";
/// The outside function whose calls mark where other threads may see and change memory.
pub const FENCE: &str = "atomic fence";

/// The function that a `size` note calls, with the pointer, the count, and the size of an element.
pub const SIZE_NOTE: &str = "__builtin_pathlens_size";

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value that a register holds.
    Register(Register),
    /// The bits of a value of the type that the instruction expects, zero above its width. As a pointer, 0 is null.
    Constant(u128),
    /// The address of a function or a global.
    Symbol(SymbolId),
    /// The address of a local. Its life starts, unset, at the first use of this since the last [`Instruction::EndScope`].
    Slot(SlotId),
}

/// One step of a block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// Reading an unset register is a fault, here as everywhere.
    Copy {
        /// Gets the value.
        to: Register,
        /// Of the same type as `to`.
        value: Operand,
    },
    /// A number that tells where the code stands, such as `__LINE__`. It is no part of behavior.
    Line {
        /// Gets the number.
        to: Register,
        /// It fits the type of `to`.
        line: u64,
    },
    /// A variable is declared with no initializer.
    Unset {
        /// Loses any value that it had.
        register: Register,
    },
    /// Signed `Add`, `Sub`, `Mul`, `Div` and `Rem` fault on overflow, so wrapping arithmetic is unsigned.
    /// Integer negation is `0 - x`, and complement is `x ^ -1`.
    Binary {
        /// Gets the result.
        to: Register,
        /// The operator.
        op: BinaryOp,
        /// The type of both operands and of the result.
        ty: Scalar,
        /// The first operand.
        left: Operand,
        /// The second operand.
        right: Operand,
    },
    /// The amount keeps its own type, so that a huge or negative one is seen.
    Shift {
        /// Gets the result.
        to: Register,
        /// The direction.
        op: ShiftOp,
        /// The type of `value` and of the result.
        ty: Scalar,
        /// What is shifted.
        value: Operand,
        /// The type of `amount`.
        amount_ty: Scalar,
        /// In bits.
        amount: Operand,
    },
    /// Flips the sign bit, which `0 - x` does not do for a zero.
    FloatNegate {
        /// Gets the result.
        to: Register,
        /// The type of `value` and of the result.
        ty: Scalar,
        /// What is negated.
        value: Operand,
    },
    /// Gives a [`Scalar::TRUTH`].
    Compare {
        /// Gets the result.
        to: Register,
        /// The relation.
        op: CompareOp,
        /// The type of both operands.
        ty: Scalar,
        /// The first operand.
        left: Operand,
        /// The second operand.
        right: Operand,
    },
    /// Converts by value to the type of `to`. Integers are cut or extended; use `Compare` to make a boolean.
    Convert {
        /// Gets the result.
        to: Register,
        /// The type of `value`.
        from: Scalar,
        /// What is converted.
        value: Operand,
    },
    /// `base + index * scale`, in bytes.
    Offset {
        /// Gets the address.
        to: Register,
        /// A pointer.
        base: Operand,
        /// The type of `index`.
        index_ty: Scalar,
        /// In elements.
        index: Operand,
        /// The size of an element; negative to go backward.
        scale: i64,
    },
    /// `(left - right) / scale`, in the type of `to`.
    Distance {
        /// Gets the number of elements.
        to: Register,
        /// The pointer that is subtracted from.
        left: Operand,
        /// The pointer that is subtracted.
        right: Operand,
        /// The size of an element.
        scale: u64,
    },
    /// An element of an array is about to be read or written: faults unless `0 <= index < length`.
    CheckIndex {
        /// The type of `index`.
        index_ty: Scalar,
        /// In elements.
        index: Operand,
        /// How many elements the array has, as a `size_t`.
        length: Operand,
    },
    /// A pointer is converted to point to `pointee`. This tells what a `void *` input holds.
    View {
        /// The one that is converted.
        pointer: Operand,
        /// What it now points to.
        pointee: TypeId,
    },
    /// Reads a scalar from memory.
    Load {
        /// Gets the value.
        to: Register,
        /// Where it lies.
        address: Operand,
        /// How it is read.
        access: Access,
    },
    /// Writes a scalar to memory.
    Store {
        /// Where it goes.
        address: Operand,
        /// Of the type that `access` gives.
        value: Operand,
        /// How it is written.
        access: Access,
    },
    /// Copies a record or an array, unset bytes included.
    CopyBytes {
        /// The address that is written.
        to: Operand,
        /// The address that is read.
        from: Operand,
        /// In bytes.
        size: u64,
    },
    /// Clears a record or an array.
    ZeroBytes {
        /// The address of the first byte.
        to: Operand,
        /// In bytes.
        size: u64,
    },
    /// Unset stack memory that lasts until the function returns. `count` is unsigned, and as wide as a pointer.
    Allocate {
        /// Gets the address.
        to: Register,
        /// In elements.
        count: Operand,
        /// In bytes.
        element_size: u64,
    },
    /// The scope of a local ends, by any way out but a return.
    EndScope {
        /// The local that ends.
        slot: SlotId,
    },
    /// Calls a function, by name or through a pointer.
    Call(Box<Call>),
    /// Points the first word at `list` to the function's extra arguments.
    StartArguments {
        /// The address of a `va_list`.
        list: Operand,
    },
    /// Takes the next extra argument. A record comes as the address of its copy.
    NextArgument {
        /// Gets the argument, and gives its type.
        to: Register,
        /// The address of a `va_list`.
        list: Operand,
    },
}

/// How a load or a store treats memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The type of the value.
    pub ty: Scalar,
    /// A bit-field is extended to `ty` when loaded, and cut when stored.
    pub bits: Option<BitField>,
    /// Whether something else may read or write the place.
    pub volatile: bool,
}

/// What [`Instruction::Call`] holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Anything but an [`Operand::Symbol`] makes the call a branch site.
    pub callee: Operand,
    /// A function type.
    pub signature: TypeId,
    /// Already converted or promoted, with the resulting type. A record is the address of a fresh copy.
    pub arguments: Vec<(Operand, TypeId)>,
    /// Where the returned value goes.
    pub result: CallResult,
    /// Its [`crate::NodeKind::Call`].
    pub site: NodeId,
}

/// What becomes of a call's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallResult {
    /// There is none, or the caller drops it.
    Ignored,
    /// The register to put a scalar in.
    Register(Register),
    /// The address to copy a returned record to.
    Memory(Operand),
}

/// An operator of [`Instruction::Binary`]. Only the first four apply to floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `a + b`.
    Add,
    /// `a - b`.
    Sub,
    /// `a * b`.
    Mul,
    /// `a / b`, which for integers rounds toward zero.
    Div,
    /// `a % b`, which has the sign of `a`.
    Rem,
    /// `a & b`.
    And,
    /// `a | b`.
    Or,
    /// `a ^ b`.
    Xor,
}

/// The direction of a shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    /// For a signed type, a negative value or a lost bit is a fault.
    Left,
    /// Keeps the sign of a signed type.
    Right,
}

/// A relation between two numbers or two pointers. Only `Ne` holds of NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    /// `a == b`.
    Eq,
    /// `a != b`.
    Ne,
    /// `a < b`.
    Lt,
    /// `a <= b`.
    Le,
    /// `a > b`.
    Gt,
    /// `a >= b`.
    Ge,
}

impl CompareOp {
    /// `order` is `None` when an operand is not a number.
    pub fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        order.map_or(self == Self::Ne, |order| match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        })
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

    /// The same as [`Self::result`], to be changed.
    pub fn result_mut(&mut self) -> Option<&mut Register> {
        match self {
            Self::Copy { to, .. }
            | Self::Line { to, .. }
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

    /// The same as [`Self::operands`], to be changed.
    pub fn operands_mut(&mut self) -> Vec<&mut Operand> {
        match self {
            Self::Line { .. } | Self::Unset { .. } | Self::EndScope { .. } => vec![],
            Self::Copy { value: only, .. }
            | Self::FloatNegate { value: only, .. }
            | Self::Convert { value: only, .. }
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
            | Self::CheckIndex { index: left, length: right, .. }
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
