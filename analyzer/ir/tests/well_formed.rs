//! The text form and the verifier, on `int next(int x) { return x + 1; }` built by hand.

use std::sync::Arc;

use pathlens_ir::*;

const INT: Scalar = Scalar::Int { bits: 32, signed: true };
const SPAN: Span = Span { file: FileId(0), start: 0, end: 4 };

fn unit(spoil: impl FnOnce(&mut Function)) -> Unit {
    let target = Target::x86_64();
    let mut types = Types::new(target.pointer);
    let int = types.intern(Type::Int { name: "int".into(), signed: true, layout: target.int });
    let ty = types.intern(Type::Function(Signature {
        returns: int,
        parameters: vec![int],
        variadic: false,
        prototyped: true,
    }));
    let (x, sum) = (Register(0), Register(1));
    let add = Instruction::Binary {
        to: sum,
        op: BinaryOp::Add,
        ty: INT,
        left: Operand::Register(x),
        right: Operand::Constant(1),
    };
    let node = |kind, parent| Node { kind, parent, span: SPAN, words: Default::default() };
    let mut function = Function {
        parameters: vec![Parameter {
            name: "x".into(),
            ty: int,
            declared_length: None,
            length_parameter: None,
            is_restricted: false,
            register: x,
        }],
        registers: vec![
            RegisterInfo { name: Some("x".into()), ty: INT },
            RegisterInfo { name: None, ty: INT },
        ]
        .into(),
        slots: vec![],
        blocks: vec![Block {
            instructions: vec![(add, Origin(0))],
            terminator: (Terminator::Return(Some(Operand::Register(sum))), Origin(0)),
        }]
        .into(),
        has_contract: false,
        must_end: false,
        is_property: false,
        layout_uses: Default::default(),
        source: FunctionSource {
            name_span: SPAN,
            nodes: vec![node(NodeKind::Function, None), node(NodeKind::Case, Some(NodeId(0)))],
            origins: vec![(NodeId(0), SPAN)],
            remarks: vec![],
            constants: vec![],
        },
    };
    spoil(&mut function);
    let definition = Definition::Function(Arc::new(function));
    let symbol = Symbol { definition, ..Symbol::declared("next".into(), ty, SPAN) };
    let file = SourceFile::new("next.c".into(), "next".into(), false);
    Unit {
        target,
        has_strict_aliasing: true,
        files: vec![Arc::new(file)],
        types,
        symbols: vec![symbol],
        problems: vec![],
        notes: vec![],
        inactive: vec![],
    }
}

#[track_caller]
fn check(spoil: impl FnOnce(&mut Function), expected: &str) {
    let problem = verify(&unit(spoil)).unwrap_err().problem;
    assert!(problem.contains(expected), "{problem}");
}

fn ending(terminator: Terminator) -> impl FnOnce(&mut Function) {
    |function| function.blocks[0].terminator.0 = terminator
}

#[test]
fn a_sound_unit_verifies_and_prints() {
    let unit = unit(|_| {});
    assert_eq!(verify(&unit), Ok(()));
    assert_eq!(
        unit.to_string(),
        "@next: int (int) {\n  parameter %x.0: int\nb0:\n  %1 = add.i32 %x.0, 1\n  return %1\n}\n"
    );
}

#[test]
fn indices_must_be_in_range() {
    check(ending(Terminator::Jump(BlockId(1))), "BlockId(1) is out of range");
    check(|function| function.registers.truncate(1), "Register(1) is out of range");
    check(|function| function.source.origins.clear(), "Origin(0) is out of range");
    check(|function| function.source.nodes[1].parent = Some(NodeId(1)), "not in preorder");
}

#[test]
fn types_must_agree() {
    check(|function| function.registers[1].ty = Scalar::Pointer, "expected i32, found ptr");
    check(ending(Terminator::Return(Some(Operand::Constant(1 << 32)))), "wider than 32 bits");
}

#[test]
fn arms_must_be_well_formed() {
    let switch = |values: &[&[(u128, u128)]]| {
        let arm = |values: &&[_]| Arm {
            values: values.to_vec(),
            target: BlockId(0),
            label: values.first().map(|_| NodeId(1)),
        };
        ending(Terminator::Switch {
            ty: INT,
            value: Operand::Constant(0),
            arms: values.iter().map(arm).collect(),
            site: NodeId(0),
        })
    };
    let minus_one = u32::MAX.into();
    assert_eq!(verify(&unit(switch(&[&[(minus_one, 2), (3, 3)], &[]]))), Ok(()));
    check(switch(&[&[(minus_one, 2), (0, 0)], &[]]), "overlap");
    check(switch(&[&[(1, 1)]]), "the last arm lists values");
}
