// Code loads and stores a scalar at its address, and takes the address of an array or a struct. So each address in
// an instruction begins a variable: one of a single word in the first case, and in the second one that reaches to
// the next. There is no disassembler here, only the few patterns by which compilers reach a global. Bytes that
// match by chance must also point at a word of the data, and then they do no worse than cut a variable in two.
#include "debuginfo/unnamed.h"

#include "base/text.h"

/** In rising order of what the function has to do with the variable. */
enum access { ACCESS_LOAD, ACCESS_ADDRESS, ACCESS_STORE };

struct use {
	uint64_t address;
	const struct symbol *user;
	enum access access; // the user's
	uint64_t callee;
	bool is_aggregate; // some instruction takes its address
};

struct search {
	struct module *module;
	struct range data;
	unsigned word_size;
	VECTOR(struct use) uses;
	struct map numbers; // by address, from 1
};

struct code {
	uint64_t start;
	const uint8_t *bytes;
	size_t size;
};

static void add_use(struct search *search, uint64_t instruction, uint64_t address, enum access access)
{
	if (!range_holds(search->data, address) || address % search->word_size)
		return;
	if (!map_get(&search->numbers, address)) {
		vector_push(&search->uses, (struct use){.address = address});
		map_put(&search->numbers, address, search->uses.count);
	}
	struct use *use = &search->uses.items[map_get(&search->numbers, address) - 1];
	use->is_aggregate |= access == ACCESS_ADDRESS;
	if (use->user && use->access >= access)
		return;
	const struct symbol *symbol = ranges_find(module_symbols(search->module), instruction);
	if (symbol && symbol->is_function) {
		use->user = symbol;
		use->access = access;
	}
}

/** The size of the instruction, if it is one of those that load an argument and it leaves rax alone; else 0. */
static size_t argument_load_size(const uint8_t *bytes)
{
	enum { REX = 0x40, REX_R = 4, REX_B = 1, RELATIVE = 0x05, REGISTER = 0xc0 };
	enum { XOR = 0x31, TEST = 0x85, STORE = 0x89, LOAD = 0x8b, LEA = 0x8d, CONSTANT = 0xb8 };
	size_t prefix = (bytes[0] & 0xf0) == REX;
	unsigned rex = prefix ? bytes[0] : 0, opcode = bytes[prefix], operands = bytes[prefix + 1];
	if ((opcode & ~7U) == CONSTANT)
		return (opcode & 7) || (rex & REX_B) ? prefix + 5 : 0;
	if ((opcode == LOAD || opcode == LEA) && (operands & 0xc7) == RELATIVE)
		return (operands & 0x38) || (rex & REX_R) ? prefix + 6 : 0;
	if ((opcode == XOR || opcode == STORE || opcode == TEST) && operands >= REGISTER)
		return (operands & 7) || (rex & REX_B) || opcode == TEST ? prefix + 2 : 0;
	return 0;
}

static bool keeps_result(const uint8_t *from, const uint8_t *to)
{
	for (size_t size; from < to && (size = argument_load_size(from));)
		from += size;
	return from == to;
}

// A store of rax shortly after a call. The arguments of the next call may be loaded between the two.
static void note_callee(struct search *search, const struct code *code, size_t store, uint64_t address)
{
	enum { STORE_OF_RAX = 0x058948, CALL = 0xe8, CALL_SIZE = 5, LONGEST_GAP = 32 };
	uint64_t number = map_get(&search->numbers, address);
	if (!number || load_number(code->bytes + store, 3) != STORE_OF_RAX)
		return;
	for (size_t end = store; end >= CALL_SIZE && store - end <= LONGEST_GAP; end--) {
		const uint8_t *call = code->bytes + end - CALL_SIZE;
		uint64_t callee = code->start + end + sign_extend(load_number(call + 1, 4), 32);
		if (*call == CALL && callee - code->start < code->size &&
		    keeps_result(code->bytes + end, code->bytes + store)) {
			search->uses.items[number - 1].callee = callee;
			return;
		}
	}
}

// REX.W, then mov or lea, then a ModRM byte that says "relative to the next instruction", then the distance.
static void search_x86_64(struct search *search, const struct code *code)
{
	enum {
		MASK = 0xc7f9f8,
		PATTERN = 0x058948,
		STORE = 0x89,
		LEA = 0x8d,
		DISTANCE_AT = 3,
		INSTRUCTION_SIZE = 7
	};
	for (size_t at = 0; at + INSTRUCTION_SIZE <= code->size; at++) {
		const uint8_t *bytes = code->bytes + at;
		if ((load_number(bytes, 4) & MASK) != PATTERN)
			continue;
		uint64_t next = code->start + at + INSTRUCTION_SIZE;
		uint64_t address = next + sign_extend(load_number(bytes + DISTANCE_AT, 4), 32);
		add_use(search, code->start + at, address,
		        bytes[1] == STORE ? ACCESS_STORE
		        : bytes[1] == LEA ? ACCESS_ADDRESS
		                          : ACCESS_LOAD);
		note_callee(search, code, at, address);
	}
}

// Code that is not position-independent has the addresses themselves.
static void search_x86_absolute(struct search *search, const struct code *code)
{
	for (size_t at = 0; at + 4 <= code->size; at++)
		if (range_holds(search->data, load_number(code->bytes + at, 4)))
			add_use(search, code->start + at, load_number(code->bytes + at, 4), ACCESS_ADDRESS);
}

// adrp puts a page's address in a register, and an add, ldr or str soon after it has the rest.
static void search_aarch64(struct search *search, const struct code *code)
{
	static const uint32_t ADRP_MASK = 0x9f000000, ADRP = 0x90000000, USE_MASK = 0xffc00000;
	static const uint32_t ADD = 0x91000000, STR = 0xf9000000, LDR = 0xf9400000;
	enum { REGISTER_BITS = 5, PAGE_BITS = 12, REACH = 32 * 4 };
	struct range pages[1 << REGISTER_BITS] = {0}; // each register's page, and where in the code that expires
	for (size_t at = 0; at + 4 <= code->size; at += 4) {
		uint32_t word = load_number(code->bytes + at, 4), kind = word & USE_MASK;
		struct range *written = &pages[low_bits(word, REGISTER_BITS)];
		if ((word & ADRP_MASK) == ADRP) {
			uint64_t distance = sign_extend(low_bits(word >> 5, 19) << 2 | low_bits(word >> 29, 2), 21);
			written->start = align_down(code->start + at, 1 << PAGE_BITS) + (distance << PAGE_BITS);
			written->end = at + REACH;
		} else if (kind == ADD || kind == STR || kind == LDR) {
			const struct range *base = &pages[low_bits(word >> 5, REGISTER_BITS)];
			uint64_t offset = low_bits(word >> 10, PAGE_BITS) * (kind == ADD ? 1 : sizeof(uint64_t));
			if (at < base->end)
				add_use(search, code->start + at, base->start + offset,
				        kind == STR   ? ACCESS_STORE
				        : kind == ADD ? ACCESS_ADDRESS
				                      : ACCESS_LOAD);
			written->end = kind == STR ? written->end : 0;
		}
	}
}

static void search_code(struct search *search, unsigned machine)
{
	const struct module *module = search->module;
	vector_each(segment, &module->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    segment->p_offset >= module->file.size)
			continue;
		struct code code = {.start = module->bias + segment->p_vaddr,
		                    .bytes = module->file.bytes + segment->p_offset,
		                    .size = min_u64(segment->p_filesz, module->file.size - segment->p_offset)};
		if (machine == EM_X86_64)
			search_x86_64(search, &code);
		if (machine == EM_AARCH64)
			search_aarch64(search, &code);
		else if (!module->bias)
			search_x86_absolute(search, &code);
	}
}

static int compare_uses(const void *left, const void *right)
{
	return COMPARE(((const struct use *)left)->address, ((const struct use *)right)->address);
}

void module_divide_data(const struct program *program, struct module *module, struct range data,
                        unnamed_vector *ret)
{
	struct search search = {.module = module, .data = data, .word_size = program->snapshot->word_size};
	search_code(&search, program->snapshot->machine->elf_machine);
	vector_sort(&search.uses, compare_uses);
	uint64_t done = data.start;
	vector_each(use, &search.uses) {
		if (done < use->address)
			vector_push(ret, (struct unnamed_variable){.start = done, .end = use->address});
		done = use == vector_last(&search.uses) ? data.end : use[1].address;
		done = use->is_aggregate ? done : use->address + search.word_size;
		vector_push(ret,
		            (struct unnamed_variable){
				    .start = use->address, .end = done, .user = use->user, .callee = use->callee});
	}
	if (done < data.end)
		vector_push(ret, (struct unnamed_variable){.start = done, .end = data.end});
	vector_free(&search.uses);
	map_free(&search.numbers);
}

// A stub jumps through a slot in which the loader has put the function, perhaps after an endbr64 and a bnd prefix.
const struct symbol *unnamed_variable_maker(struct program *program, const struct unnamed_variable *variable)
{
	enum { JUMP = 0x25ff, JUMP_SIZE = 6, LONGEST_PREFIX = 5 };
	for (uint64_t at = variable->callee; at && at <= variable->callee + LONGEST_PREFIX; at++) {
		uint64_t code = program_word(program, at);
		if (low_bits(code, 16) != JUMP)
			continue;
		uint64_t function =
			program_word(program, at + JUMP_SIZE + sign_extend(low_bits(code >> 16, 32), 32));
		const struct module *module = program_module_at(program, function);
		const struct symbol *symbol =
			module && !module_is_system(module) ? program_symbol_at(program, function) : NULL;
		bool allocates = symbol && (strstr(symbol->name, "alloc") || strstr(symbol->name, "strdup") ||
		                            starts_with(symbol->name, "_Zn"));
		return symbol && symbol->start == function && !allocates ? symbol : NULL;
	}
	return NULL;
}
