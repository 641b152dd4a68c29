/* Decodes x86 with Zydis, and hands arm64 on. */
#include "kernel/uprobe/instruction.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "base/dynlib.h"
#include "kernel/uprobe/instruction_arm64.h"

#define LIBZYDIS_FUNCTIONS(F)                                                                      \
	F(ZydisDecoderDecodeFull) F(ZydisDecoderInit) F(ZydisRegisterGetLargestEnclosing)
DYNLIB_DECLARE(libzydis, LIBZYDIS_FUNCTIONS);
/* Each minor version has a file of another name, and the header gives its version as a cast. */
#define BY_VERSION(name) (ZYDIS_VERSION >> 32 == 0x40000 ? name "4.0" : name "4.1") /* NOLINT */
_Static_assert(ZYDIS_VERSION >> 33 == 0x40000 >> 1, "evtop knows Zydis 4.0 and 4.1");
DYNLIB_DEFINE(libzydis, LIBZYDIS_FUNCTIONS, BY_VERSION("libZydis.so."), BY_VERSION("libzydis"));

struct decoded {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

int instruction_prepare(enum code_machine machine, struct error *error)
{
	return machine == CODE_ARM64 ? 0 : libzydis_load(error);
}

/* Of a general register or a part of one, plus one. 0 for any other. */
static uint8_t number_of(ZydisRegister name)
{
	const ZydisRegister whole =
		libzydis.ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? (uint8_t)(whole - ZYDIS_REGISTER_RAX + 1)
		       : 0;
}

static enum instruction_flow flow_of(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *head = &decoded->head;
	const bool direct = head->raw.imm[0].is_relative;

	switch (head->mnemonic) {
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_JMP:
		return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	default:
		return direct ? FLOW_BRANCH : FLOW_NEXT;
	}
}

/* Data often decodes as one of these, and no program holds them. */
static bool is_implausible(const ZydisDecodedInstruction *head)
{
	return (head->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED &&
		head->mnemonic != ZYDIS_MNEMONIC_HLT) ||
	       head->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	       head->meta.category == ZYDIS_CATEGORY_IO ||
	       head->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
	       (head->meta.category == ZYDIS_CATEGORY_RET && head->mnemonic != ZYDIS_MNEMONIC_RET);
}

/* The kernel refuses a lock, and the four old segments, of which DS also stands for `notrack`. */
static bool has_refused_prefix(const ZydisDecodedInstruction *head)
{
	static const uint8_t refused[] = { 0xf0, 0x26, 0x2e, 0x36, 0x3e };

	for (size_t i = 0; i < head->raw.prefix_count; i++)
		if (memchr(refused, head->raw.prefixes[i].value, sizeof(refused)))
			return true;
	return false;
}

/*
 * Only everyday instructions pass. Some kernels take a VEX or EVEX instruction for the jump that
 * has the same opcode, and newer ones turn a long nop into a call that makes a syscall.
 */
static bool is_probeable(const ZydisDecodedInstruction *head)
{
	if (head->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || has_refused_prefix(head) ||
	    head->opcode_map > ZYDIS_OPCODE_MAP_0F)
		return false;
	switch (head->meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
	case ZYDIS_CATEGORY_RET:
		return !(head->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) &&
		       head->meta.isa_ext != ZYDIS_ISA_EXT_RTM;
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		return head->length < 5;
	case ZYDIS_CATEGORY_CET:
		return head->mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
		       head->mnemonic == ZYDIS_MNEMONIC_ENDBR32;
	case ZYDIS_CATEGORY_MISC:
		return head->mnemonic == ZYDIS_MNEMONIC_LEA ||
		       head->mnemonic == ZYDIS_MNEMONIC_LEAVE;
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_POP:
		/* pushf would show the program the trap flag, by which the kernel steps over it. */
		return head->mnemonic == ZYDIS_MNEMONIC_PUSH ||
		       head->mnemonic == ZYDIS_MNEMONIC_POP;
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_LOGICAL_FP:
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_ROTATE:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_CMOV:
	case ZYDIS_CATEGORY_SETCC:
	case ZYDIS_CATEGORY_CONVERT:
	case ZYDIS_CATEGORY_SSE:
	case ZYDIS_CATEGORY_X87_ALU:
		return true;
	default:
		return false;
	}
}

static void read_memory_operand(const struct decoded *decoded, const ZydisDecodedOperand *operand,
				struct instruction *instruction)
{
	const bool indexed = operand->mem.index != ZYDIS_REGISTER_NONE;
	const bool loads = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;

	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		instruction->reference = instruction->address + decoded->head.length +
					 (uint64_t)operand->mem.disp.value;
	else if (operand->mem.base == ZYDIS_REGISTER_NONE &&
		 !(decoded->head.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS))
		instruction->reference = (uint64_t)operand->mem.disp.value;
	if (loads && instruction->reference)
		instruction->read_size = operand->size / 8;
	if (indexed && loads)
		instruction->source = SOURCE_OF_ARRAY;
	else if (indexed && operand->mem.base != ZYDIS_REGISTER_NONE)
		instruction->source = SOURCE_OF_SUM;
}

static void read_operands(const struct decoded *decoded, struct instruction *instruction)
{
	const ZydisDecodedInstruction *head = &decoded->head;
	const ZydisDecodedOperand *first = decoded->operands;

	for (const ZydisDecodedOperand *operand = first; operand < first + head->operand_count;
	     operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !instruction->padding &&
		    operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
			read_memory_operand(decoded, operand, instruction);
		else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
			 number_of(operand->reg.value) == number_of(ZYDIS_REGISTER_RSP))
			instruction->writes_stack_pointer = true;
	}
	if (!head->operand_count_visible || first->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;
	if (instruction->flow == FLOW_INDIRECT_JUMP)
		instruction->source = SOURCE_OF_REGISTER;
	else if (!(first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return;
	instruction->register_number = number_of(first->reg.value);
	if (head->mnemonic == ZYDIS_MNEMONIC_ADD && first[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
		instruction->source = SOURCE_OF_SUM;
	/* Code at a fixed address may name a table by a plain number. */
	if (head->mnemonic == ZYDIS_MNEMONIC_MOV && first[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		instruction->reference = first[1].imm.value.u;
}

static bool decode_x86(const struct code *code, struct instruction *instruction)
{
	const bool wide = code->machine == CODE_X86_64;
	struct decoded decoded;
	const ZydisDecodedInstruction *head = &decoded.head;
	ZydisDecoder decoder;
	size_t size;
	const uint8_t *bytes = code_bytes(code, instruction->address, &size);

	libzydis.ZydisDecoderInit(
		&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
		wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!ZYAN_SUCCESS(libzydis.ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.head,
							  decoded.operands)) ||
	    is_implausible(head))
		return false;
	instruction->length = head->length;
	instruction->flow = flow_of(&decoded);
	if (head->raw.imm[0].is_relative)
		instruction->target =
			instruction->address + head->length + (uint64_t)head->raw.imm[0].value.s;
	instruction->padding =
		head->mnemonic == ZYDIS_MNEMONIC_NOP || head->mnemonic == ZYDIS_MNEMONIC_INT3;
	instruction->probeable = is_probeable(head);
	read_operands(&decoded, instruction);
	instruction->skippable =
		instruction->flow == FLOW_NEXT && !instruction->writes_stack_pointer;
	/* Compilers put this prefix on the jump of a switch, and on no other. */
	if (head->attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		instruction->source = SOURCE_OF_SUM;
	return true;
}

bool instruction_decode(const struct code *code, uint64_t address, struct instruction *instruction)
{
	*instruction = (struct instruction){ .address = address };
	if (!code_is_executable(code, address))
		return false;
	return code->machine == CODE_ARM64 ? instruction_arm64_decode(code, instruction)
					   : decode_x86(code, instruction);
}

uint64_t instruction_stub_pointer(const struct code *code, uint64_t address)
{
	const uint64_t endbr64 = 0xfa1e0ff3;
	struct instruction jump;
	uint64_t first;

	if (code->machine == CODE_ARM64)
		return instruction_arm64_stub_pointer(code, address);
	if (code_number(code, address, 4, &first) && first == endbr64)
		address += 4;
	return instruction_decode(code, address, &jump) && jump.flow == FLOW_INDIRECT_JUMP &&
			       jump.source == SOURCE_OF_OTHER
		       ? jump.reference
		       : 0;
}
