//! The mistakes that a programmer is likely to make in a function, each as another body.

use pathlens_ir::{
    BinaryOp, BlockId, CallResult, CompareOp, Function, Instruction, Operand, Scalar, ShiftOp, Terminator,
};

/// One change to one block.
pub(super) struct Slip {
    pub block: BlockId,
    change: Change,
}

enum Change {
    Replace(usize, Instruction),
    Drop(usize),
    End(Terminator),
}

pub(super) fn slips(body: &Function) -> Vec<Slip> {
    let mut all = vec![];
    for (index, block) in body.blocks.iter().enumerate() {
        let mut add = |change| all.push(Slip { block: BlockId::new(index), change });
        for (at, (instruction, _)) in block.instructions.iter().enumerate() {
            variants(instruction).into_iter().for_each(|it| add(Change::Replace(at, it)));
            if is_statement(body, instruction) {
                add(Change::Drop(at));
            }
        }
        if let Terminator::Return(Some(Operand::Constant(value @ 1..))) = block.terminator.0 {
            add(Change::End(Terminator::Return(Some(Operand::Constant(value - 1)))));
        }
        // One of two conditions that are joined is left out.
        if let Terminator::Branch { condition: Operand::Register(_), .. } = block.terminator.0 {
            let ways = block.terminator.0.successors();
            for [next, other] in [[ways[0], ways[1]], [ways[1], ways[0]]] {
                let end = &body.blocks[next.index()].terminator.0;
                if matches!(end, Terminator::Branch { .. }) && end.successors().contains(&other) {
                    add(Change::End(Terminator::Jump(next)));
                }
            }
        }
    }
    all
}

impl Slip {
    pub(super) fn applied(&self, body: &Function) -> Function {
        let mut body = body.clone();
        let block = &mut body.blocks[self.block.index()];
        match &self.change {
            Change::Replace(at, instruction) => block.instructions[*at].0 = instruction.clone(),
            Change::Drop(at) => drop(block.instructions.remove(*at)),
            Change::End(end) => block.terminator.0 = end.clone(),
        }
        body
    }
}

fn is_statement(body: &Function, instruction: &Instruction) -> bool {
    match instruction {
        Instruction::Store { .. } | Instruction::CopyBytes { .. } => true,
        Instruction::Call(call) => call.result == CallResult::Ignored,
        Instruction::Copy { to, .. } | Instruction::Binary { to, .. } | Instruction::Offset { to, .. } => {
            body.registers[to.index()].name.is_some()
        }
        _ => false,
    }
}

/// Another boundary, another operator, operands that are swapped, and a constant that is off by one or has lost its sign.
fn variants(instruction: &Instruction) -> Vec<Instruction> {
    let mut all = vec![];
    let mut add = |change: &dyn Fn(&mut Instruction) -> Option<()>| {
        let mut changed = instruction.clone();
        all.extend(change(&mut changed).map(|()| changed));
    };
    add(&|it| {
        match it {
            Instruction::Compare { op, .. } => *op = other_boundary(*op),
            Instruction::Binary { op, ty: Scalar::Int { .. } | Scalar::Float { .. }, .. } => {
                *op = other_operator(*op)
            }
            Instruction::Shift { op, .. } => {
                *op = if *op == ShiftOp::Left { ShiftOp::Right } else { ShiftOp::Left }
            }
            _ => return None,
        }
        Some(())
    });
    add(&|it| {
        let Instruction::Binary { op: BinaryOp::Sub | BinaryOp::Div | BinaryOp::Rem, left, right, .. } = it
        else {
            return None;
        };
        std::mem::swap(left, right);
        Some(())
    });
    for other in [|it: u128| it.wrapping_add(1), |it: u128| it.wrapping_sub(1), u128::wrapping_neg] {
        add(&|it| {
            let (value, bits) = constant(it)?;
            let changed = other(*value) & pathlens_solver::mask(bits);
            // A count or a flag is seldom made negative by mistake.
            let is_likely = changed != *value && (changed >> (bits - 1) == 0 || *value >> (bits - 1) == 1);
            is_likely.then(|| *value = changed)
        });
    }
    all
}

/// The whole number that an instruction has written out, and its width.
fn constant(instruction: &mut Instruction) -> Option<(&mut u128, u32)> {
    let (operand, ty) = match instruction {
        Instruction::Binary { ty, right, .. } | Instruction::Compare { ty, right, .. } => (right, *ty),
        Instruction::Store { value, access, .. } => (value, access.ty),
        Instruction::Offset { index, index_ty, .. } => (index, *index_ty),
        // Small ones fit any type.
        Instruction::Shift { amount: own @ Operand::Constant(..127), .. }
        | Instruction::Copy { value: own @ Operand::Constant(1..127), .. } => {
            (own, Scalar::Int { bits: 8, signed: true })
        }
        _ => return None,
    };
    if let (Operand::Constant(value), Scalar::Int { bits: bits @ 2.., .. }) = (operand, ty) {
        Some((value, bits))
    } else {
        None
    }
}

fn other_boundary(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Lt => CompareOp::Le,
        CompareOp::Le => CompareOp::Lt,
        CompareOp::Gt => CompareOp::Ge,
        CompareOp::Ge => CompareOp::Gt,
        CompareOp::Eq => CompareOp::Ne,
        CompareOp::Ne => CompareOp::Eq,
    }
}

fn other_operator(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Add => BinaryOp::Sub,
        BinaryOp::Sub | BinaryOp::Mul => BinaryOp::Add,
        BinaryOp::Div => BinaryOp::Mul,
        BinaryOp::Rem => BinaryOp::Div,
        BinaryOp::And | BinaryOp::Xor => BinaryOp::Or,
        BinaryOp::Or => BinaryOp::And,
    }
}
