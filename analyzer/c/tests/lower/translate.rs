//! Writes IR back out as plain C, one statement for each instruction, so that `cc` can run it.

use pathlens_ir::{
    Access, BinaryOp, BitField, Call, CallResult, CompareOp, Definition, Function, Instruction, Operand,
    Register, Scalar, ShiftOp, SymbolId, Terminator, TypeId, Unit,
};

const SUPPORT: &str = "
typedef unsigned __int128 wide;
static char returned[4096];
static wide bytes_at(char *at, int count) { wide all = 0; __builtin_memcpy(&all, at, count); return all; }
static void store_bits(char *at, int count, int shift, int width, wide value) {
    wide mask = (((wide)1 << width) - 1) << shift, all = (bytes_at(at, count) & ~mask) | (value << shift & mask);
    __builtin_memcpy(at, &all, count);
}
#define BITS(type, value) ((union { wide bits; type number; }){ value }.number)
";

pub(crate) fn translate(unit: &Unit) -> String {
    let (mut declarations, mut functions, mut setup) = (SUPPORT.to_owned(), String::new(), String::new());
    for id in unit.symbol_ids() {
        let (symbol, name) = (unit.symbol(id), symbol_name(id));
        match &symbol.definition {
            Definition::Function(function) => {
                let writer = Writer { unit, function };
                declarations += &format!("{};\n", writer.header(id));
                functions += &format!("{} {{\n{}}}\n", writer.header(id), writer.body(id));
            }
            Definition::Data(data) => {
                let size = unit.types.size(symbol.ty).unwrap().max(data.bytes.len() as u64);
                let bytes: String = data.bytes.iter().map(|byte| format!("{byte},")).collect();
                declarations += &format!("static _Alignas(16) char {name}[{size}] = {{{bytes}}};\n");
                for address in &data.addresses {
                    let target = format!("(char *){} + {}", symbol_name(address.symbol), address.addend);
                    setup += &format!("*(char **)({name} + {}) = {target};\n", address.at);
                }
            }
            _ if symbol.name.starts_with(pathlens_ir::ASSEMBLY) || &*symbol.name == pathlens_ir::FENCE => {
                declarations += &format!("static void {name}() {{}}\n")
            }
            _ if unit.types.signature(symbol.ty).is_some() => {
                declarations += &format!("void {name}() __asm__(\"{}\");\n", symbol.name);
            }
            _ => declarations += &format!("extern char {name}[] __asm__(\"{}\");\n", symbol.name),
        }
    }
    let main = unit.symbol_ids().find(|id| &*unit.symbol(*id).name == "main").unwrap();
    format!("{declarations}{functions}int main(void) {{\n{setup}return {}();\n}}\n", symbol_name(main))
}

fn symbol_name(id: SymbolId) -> String {
    format!("g{}", id.0)
}

fn spell(ty: Scalar) -> String {
    match ty {
        Scalar::Pointer => "char *".into(),
        Scalar::Float { bits } => if bits == 32 { "float" } else { "double" }.into(),
        Scalar::Int { bits: 128, signed } => if signed { "__int128" } else { "wide" }.into(),
        Scalar::Int { bits, signed } => {
            format!("__{}INT{}_TYPE__", if signed { "" } else { "U" }, bits.max(8))
        }
    }
}

fn operand(operand: Operand, ty: Scalar) -> String {
    match operand {
        Operand::Register(register) => format!("r{}", register.0),
        Operand::Slot(slot) => format!("s{}", slot.0),
        Operand::Symbol(id) => format!("((char *){})", symbol_name(id)),
        Operand::Constant(bits) => {
            format!("BITS({}, (wide){}u << 64 | {}u)", spell(ty), bits >> 64, bits as u64)
        }
    }
}

fn pointer(address: Operand) -> String {
    operand(address, Scalar::Pointer)
}

fn load(address: Operand, Access { ty, bits, .. }: Access) -> String {
    let Some(field @ BitField { shift, width }) = bits else {
        return format!("*({} *){}", spell(ty), pointer(address));
    };
    let wide = spell(Scalar::Int { bits: 128, signed: ty.is_signed() });
    format!(
        "({wide})(bytes_at({}, {}) << {}) >> {}",
        pointer(address),
        field.bytes(),
        128 - shift - width,
        128 - width
    )
}

fn store(address: Operand, value: Operand, Access { ty, bits, .. }: Access) -> String {
    let (address, value) = (pointer(address), operand(value, ty));
    match bits {
        Some(field) => {
            format!("store_bits({address}, {}, {}, {}, {value})", field.bytes(), field.shift, field.width)
        }
        None => format!("*({} *){address} = {value}", spell(ty)),
    }
}

fn arithmetic(op: BinaryOp) -> &'static str {
    ["+", "-", "*", "/", "%", "&", "|", "^"][op as usize]
}

fn comparison(op: CompareOp) -> &'static str {
    ["==", "!=", "<", "<=", ">", ">="][op as usize]
}

struct Writer<'a> {
    unit: &'a Unit,
    function: &'a Function,
}

impl Writer<'_> {
    fn passed(&self, ty: TypeId) -> Scalar {
        self.unit.types.scalar(ty).unwrap_or(Scalar::Pointer)
    }

    fn type_of(&self, register: Register) -> Scalar {
        self.function.registers[register.index()].ty
    }

    fn header(&self, id: SymbolId) -> String {
        let signature = self.unit.types.signature(self.unit.symbol(id).ty).unwrap();
        let parameters = self.function.parameters.iter().enumerate();
        let mut list: Vec<_> =
            parameters.map(|(at, it)| format!("{} p{at}", spell(self.passed(it.ty)))).collect();
        list.extend(signature.variadic.then(|| "...".to_owned()));
        format!("static {} {}({})", spell(self.passed(signature.returns)), symbol_name(id), list.join(", "))
    }

    fn body(&self, id: SymbolId) -> String {
        let Function { registers, slots, parameters, blocks, .. } = self.function;
        let returns = self.unit.types.signature(self.unit.symbol(id).ty).unwrap().returns;
        let mut lines = vec![];
        lines.extend(registers.iter().enumerate().map(|(at, it)| format!("{} r{at}", spell(it.ty))));
        let size = |ty| self.unit.types.size(ty).unwrap();
        lines.extend(
            slots.iter().enumerate().map(|(at, it)| format!("_Alignas(16) char s{at}[{}]", size(it.ty))),
        );
        lines.extend(parameters.iter().enumerate().map(|(at, it)| format!("r{} = p{at}", it.register.0)));
        for (at, block) in blocks.iter().enumerate() {
            lines.push(format!("b{at}:"));
            for (instruction, _) in &block.instructions {
                let to = instruction.result().map(|to| format!("r{} = ", to.0)).unwrap_or_default();
                lines.push(format!("{to}{}", self.instruction(instruction)));
            }
            lines.push(self.terminator(&block.terminator.0, returns));
        }
        lines.join(";\n") + ";\n"
    }

    /// What is unset, or out of scope, is filled with a pattern that will show in the output.
    fn instruction(&self, instruction: &Instruction) -> String {
        match *instruction {
            Instruction::Copy { to, value } => operand(value, self.type_of(to)),
            Instruction::Line { line, .. } => line.to_string(),
            Instruction::Unset { register } => format!("({})85", spell(self.type_of(register))),
            Instruction::EndScope { slot } => format!("__builtin_memset(s{0}, 85, sizeof s{0})", slot.0),
            Instruction::Binary { op, ty, left, right, .. } => {
                format!("{} {} {}", operand(left, ty), arithmetic(op), operand(right, ty))
            }
            Instruction::Compare { op, ty, left, right, .. } => {
                format!("{} {} {}", operand(left, ty), comparison(op), operand(right, ty))
            }
            Instruction::Shift { op, ty, value, amount_ty, amount, .. } => {
                let sign = if op == ShiftOp::Left { "<<" } else { ">>" };
                format!("{} {sign} {}", operand(value, ty), operand(amount, amount_ty))
            }
            Instruction::FloatNegate { ty, value, .. } => format!("-{}", operand(value, ty)),
            Instruction::Convert { to, from, value } => {
                format!("({}){}", spell(self.type_of(to)), operand(value, from))
            }
            Instruction::Offset { base, index_ty, index, scale, .. } => {
                format!("{} + (long){} * {scale}", pointer(base), operand(index, index_ty))
            }
            Instruction::Distance { left, right, scale, .. } => {
                format!("({} - {}) / {scale}", pointer(left), pointer(right))
            }
            Instruction::CheckIndex { index_ty, index, length } => {
                let length = operand(length, Scalar::Int { bits: 64, signed: false });
                format!("if ((wide){} >= {length}) __builtin_trap()", operand(index, index_ty))
            }
            Instruction::View { .. } => String::new(),
            Instruction::Load { address, access, .. } => load(address, access),
            Instruction::Store { address, value, access } => store(address, value, access),
            Instruction::CopyBytes { to, from, size } => {
                format!("__builtin_memmove({}, {}, {size})", pointer(to), pointer(from))
            }
            Instruction::ZeroBytes { to, size } => format!("__builtin_memset({}, 0, {size})", pointer(to)),
            Instruction::Allocate { count, element_size, .. } => {
                format!("__builtin_alloca((long){} * {element_size})", pointer(count))
            }
            Instruction::StartArguments { list } => {
                let last = self.function.parameters.len() - 1;
                format!("__builtin_va_start(*(__builtin_va_list *){}, p{last})", pointer(list))
            }
            Instruction::NextArgument { to, list } => {
                format!(
                    "__builtin_va_arg(*(__builtin_va_list *){}, {})",
                    pointer(list),
                    spell(self.type_of(to))
                )
            }
            Instruction::Call(ref call) => self.call(call),
        }
    }

    fn call(&self, call: &Call) -> String {
        let signature = self.unit.types.signature(call.signature).unwrap();
        let mut types: Vec<_> = signature.parameters.iter().map(|ty| spell(self.passed(*ty))).collect();
        types.extend(signature.variadic.then(|| "...".to_owned()));
        let arguments: Vec<_> =
            call.arguments.iter().map(|(value, ty)| operand(*value, self.passed(*ty))).collect();
        let callee = format!(
            "({} (*)({})){}",
            spell(self.passed(signature.returns)),
            types.join(", "),
            pointer(call.callee)
        );
        let text = format!("({callee})({})", arguments.join(", "));
        match (call.result, self.unit.types.size(signature.returns)) {
            (CallResult::Memory(to), Some(size)) => {
                format!("__builtin_memcpy({}, {text}, {size})", pointer(to))
            }
            _ => text,
        }
    }

    fn terminator(&self, terminator: &Terminator, returns: TypeId) -> String {
        match *terminator {
            Terminator::Jump(target) | Terminator::Require { body: target, .. } => {
                format!("goto b{}", target.0)
            }
            Terminator::Branch { condition, then, otherwise, .. } => {
                format!(
                    "if ({}) goto b{}; else goto b{}",
                    operand(condition, Scalar::TRUTH),
                    then.0,
                    otherwise.0
                )
            }
            Terminator::Switch { ty, value, ref arms, .. } => {
                let [value, target] = [operand(value, ty), arms[arms.len() - 1].target.0.to_string()];
                let ranges =
                    arms.iter().flat_map(|arm| arm.values.iter().map(|range| (*range, arm.target.0)));
                let tests = ranges.map(|((low, high), target)| {
                    let [low, high] = [low, high].map(|bits| operand(Operand::Constant(bits), ty));
                    format!("if ({low} <= {value} && {value} <= {high}) goto b{target};\n")
                });
                format!("{}goto b{target}", tests.collect::<String>())
            }
            Terminator::Return(Some(value)) => match self.unit.types.scalar(returns) {
                Some(ty) => format!("return {}", operand(value, ty)),
                None => format!(
                    "return __builtin_memmove(returned, {}, {})",
                    pointer(value),
                    self.unit.types.size(returns).unwrap()
                ),
            },
            Terminator::Return(None) => "return 0".into(),
            Terminator::Fail { .. } | Terminator::Unreachable | Terminator::Unsupported(_) => {
                "__builtin_trap()".into()
            }
        }
    }
}
