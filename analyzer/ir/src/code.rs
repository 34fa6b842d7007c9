//! Function bodies: blocks of three-address instructions over registers that may be assigned again.

use crate::{
    BitField, FunctionSource, Instruction, Name, Origin, Scalar, Shared, Terminator, TypeId, index_type,
};

index_type!(
    /// An index into [`Function::blocks`].
    BlockId
);
index_type!(
    /// A temporary, or a scalar variable whose address is never taken. It starts out unset.
    Register
);
index_type!(
    /// A local that lives in memory.
    SlotId
);

/// A function's body, as a control-flow graph.
#[derive(Clone, Debug)]
pub struct Function {
    /// In order, without the extra arguments of a variadic function.
    pub parameters: Vec<Parameter>,
    /// By [`Register`].
    pub registers: Shared<RegisterInfo>,
    /// By [`SlotId`].
    pub slots: Vec<Slot>,
    /// Block 0 is the entry.
    pub blocks: Shared<Block>,
    /// Whether it states what it asks of its callers, so that any other array or record is a fair input.
    pub has_contract: bool,
    /// Whether a loop with no way out is a mistake, and no task.
    pub must_end: bool,
    /// Whether the user has made it a check, in which every fault is an error.
    pub is_property: bool,
    /// Where it relies on the layout of a record that is not its own local. Each comes with the position of its instruction.
    pub layout_uses: Shared<(BlockId, usize, LayoutUse)>,
    /// Its syntax tree, and where its code lies in the text.
    pub source: FunctionSource,
}

/// A record or an array arrives as the address of a copy that the callee may change.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// As its definition spells it.
    pub name: Name,
    /// Those that C adjusts to pointers are already so.
    pub ty: TypeId,
    /// The 4 of `int a[4]`.
    pub declared_length: Option<u64>,
    /// The position of `n`, for `int a[n]`.
    pub length_parameter: Option<usize>,
    /// Whether it is promised to be the only way to what is changed through it.
    pub is_restricted: bool,
    /// Holds the argument at entry.
    pub register: Register,
}

/// What is known of a [`Register`].
#[derive(Clone, Debug, Hash)]
pub struct RegisterInfo {
    /// `None` for a temporary. Those are reused between statements, since a fork copies all registers.
    pub name: Option<Name>,
    /// The type of every value that it is given.
    pub ty: Scalar,
}

/// What is known of a local in memory.
#[derive(Clone, Debug)]
pub struct Slot {
    /// `None` for a temporary.
    pub name: Option<Name>,
    /// Gives its size.
    pub ty: TypeId,
    /// What its declaration asks for, beyond its type.
    pub align: Option<u64>,
}

/// Code that runs from its start to its end.
#[derive(Clone, Debug)]
pub struct Block {
    /// In order, each with where it came from.
    pub instructions: Vec<(Instruction, Origin)>,
    /// What happens after them.
    pub terminator: (Terminator, Origin),
}

impl Function {
    /// Every instruction, block by block.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions).map(|(instruction, _)| instruction)
    }

    /// The calls that the user's notes have run first, as they are written.
    pub fn setup(&self) -> impl Iterator<Item = &str> {
        let texts = self.blocks.iter().filter_map(|it| {
            if let Terminator::Require { texts, .. } = &it.terminator.0 { Some(texts) } else { None }
        });
        texts.flatten().filter_map(|text| text.strip_prefix(crate::SETUP))
    }
}

impl Block {
    /// Those of its instructions, then that of its terminator.
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.instructions.iter().map(|(_, origin)| *origin).chain([self.terminator.1])
    }
}

/// How an instruction relies on a layout.
#[derive(Clone, Copy, Debug)]
pub enum LayoutUse {
    /// An [`Instruction::Offset`] takes a member's address. At offset 0 there is none.
    Address(MemberPlace),
    /// The same, for nothing but a load or a store.
    Approach(MemberPlace),
    /// That load or store.
    Access(MemberPlace),
    /// An [`Instruction::Offset`] or an [`Instruction::Distance`] counts elements of this type.
    Stride(TypeId),
    /// Just before, the address of a member at offset 0 is taken, behind this pointer.
    First(Register),
    /// Just before, the address of an element is taken: the index and its type, and the array's length.
    Element((Register, Scalar), u64),
}

/// A member of a record, or of a record in it.
#[derive(Clone, Copy, Debug)]
pub struct MemberPlace {
    /// The outermost.
    pub record: TypeId,
    /// From its start.
    pub offset: u64,
    /// Set for a bit-field.
    pub bits: Option<BitField>,
    /// The member's own.
    pub ty: TypeId,
}
