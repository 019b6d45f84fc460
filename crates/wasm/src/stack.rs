//! The types on a function's operand stack, which the validator works out for us.

use wasm_encoder::{RefType, ValType};
use wasmparser::{
    FuncToValidate, FuncValidator, Operator, OperatorsReader, Parser, ValidPayload, Validator,
    ValidatorResources,
};

use crate::code::IS_VALID;
use crate::module::Module;
use crate::types::is_exception;
use crate::validate::FEATURES;

/// What the validator knows of a module. It serves for the functions that refer to nothing newer.
pub struct Typing(Option<ValidatorResources>);

/// Steps through a function, beside a pass that walks its body. Positions count from the bottom.
pub struct Stack<'a> {
    validator: FuncValidator<ValidatorResources>,
    reader: OperatorsReader<'a>,
    next: Operator<'a>,
    has_typed_references: bool,
}

impl Typing {
    pub fn of(module: &Module) -> Self {
        let (bytes, mut validator) =
            (module.declarations(), Validator::new_with_features(FEATURES));
        Self(Parser::new(0).parse_all(&bytes).find_map(|payload| {
            match validator.payload(&payload.expect(IS_VALID)).expect(IS_VALID) {
                ValidPayload::Func(function, _) => Some(function.resources),
                _ => None,
            }
        }))
    }

    /// Stands before the function's first instruction.
    pub fn stack<'a>(&self, module: &'a Module, function: u32) -> Stack<'a> {
        let (resources, ty) =
            (self.0.clone().expect("it has a function"), module.type_of(function));
        let mut validator = FuncToValidate { resources, index: function, ty, features: FEATURES }
            .into_validator(Default::default());
        let mut bytes = module.code(function).reader().get_binary_reader();
        validator.read_locals(&mut bytes).expect(IS_VALID);
        let mut reader = OperatorsReader::new(bytes);
        let next = reader.read().expect(IS_VALID);
        let has_typed_references = module.has_typed_references();
        Stack { validator, reader, next, has_typed_references }
    }
}

impl Stack<'_> {
    /// Goes past the next instruction, unless that is the function's end.
    pub fn step(&mut self) {
        if !self.reader.eof() {
            self.validator.op(self.reader.original_position(), &self.next).expect(IS_VALID);
            self.next = self.reader.read().expect(IS_VALID);
        }
    }

    /// How many values the next instruction takes.
    pub fn operands(&self) -> usize {
        self.next.operator_arity(&self.validator).expect(IS_VALID).0 as usize
    }

    pub fn height(&self) -> usize {
        self.validator.operand_stack_height() as usize
    }

    /// How many of the values belong to the constructs around the innermost one.
    pub fn floor(&self) -> usize {
        self.validator.get_control_frame(0).expect("the function is one").height
    }

    /// False after a terminator.
    pub fn is_reachable(&self) -> bool {
        !self.validator.get_control_frame(0).expect("the function is one").unreachable
    }

    /// Whether this value is a reference to an exception.
    pub fn is_exception(&self, position: usize) -> bool {
        let ty = self.validator.get_operand_type(self.height() - 1 - position).flatten();
        ty.and_then(|ty| ty.try_into().ok()).is_some_and(is_exception)
    }

    /// The type of a local that can hold this value. `None` for a typed reference.
    pub fn local_type(&self, position: usize) -> Option<ValType> {
        match self.validator.get_operand_type(self.height() - 1 - position).flatten()? {
            // The validator gives these a more exact type than such a module can spell.
            wasmparser::ValType::Ref(ty) if !self.has_typed_references => {
                let ty =
                    if ty.is_concrete_type_ref() { Ok(RefType::FUNCREF) } else { ty.try_into() };
                Some(ValType::Ref(RefType { nullable: true, ..ty.ok()? }))
            }
            wasmparser::ValType::Ref(ty) if ty.is_concrete_type_ref() || !ty.is_nullable() => None,
            ty => ty.try_into().ok(),
        }
    }
}
