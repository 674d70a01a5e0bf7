// The same three accesses in each machine's code, as an assembler encodes them: a load of the word at +0x18, the
// address of an array at +0x40, and, in the one function that has a symbol, a store to the word at +0x200.
#include "debuginfo/unnamed.h"
#include "unit.h"

enum { BIAS = 0x40000, DATA = BIAS + 0x21000, DATA_SIZE = 0x400 };

static void check(unsigned elf_machine, const void *code, size_t size, size_t store_at)
{
	struct snapshot snapshot = {.machine = machine_find(elf_machine, 8), .word_size = 8};
	struct module module = {.bias = BIAS, .file = {.bytes = code, .size = size}, .has_read_symbols = true};
	vector_push(&module.segments, (Elf64_Phdr){.p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = 2 * size});
	vector_push(
		&module.symbols,
		(struct symbol){.start = BIAS + store_at, .end = BIAS + size, .name = "set", .is_function = true});
	unnamed_vector found = {0};
	module_divide_data(&(struct program){.snapshot = &snapshot}, &module,
	                   (struct range){DATA, DATA + DATA_SIZE}, &found);
	static const uint64_t bounds[] = {0, 0x18, 0x20, 0x40, 0x200, 0x208, DATA_SIZE};
	assert_int_equal(found.count, LENGTH(bounds) - 1);
	for (size_t i = 0; i < found.count; i++) {
		assert_int_equal(found.items[i].start, DATA + bounds[i]);
		assert_int_equal(found.items[i].end, DATA + bounds[i + 1]);
		assert_ptr_equal(found.items[i].user, bounds[i] == 0x200 ? module.symbols.items : NULL);
	}
	vector_free(&found);
	vector_free(&module.segments);
	vector_free(&module.symbols);
}

static void test_x86_64(void **state)
{
	static const uint8_t code[] = {
		0x48, 0x8b, 0x05, 0x11, 0x10, 0x02, 0x00, // mov 0x21011(%rip), %rax
		0x48, 0x8d, 0x3d, 0x32, 0x10, 0x02, 0x00, // lea 0x21032(%rip), %rdi
		0x4c, 0x89, 0x05, 0xeb, 0x11, 0x02, 0x00, // mov %r8, 0x211eb(%rip)
	};
	check(EM_X86_64, code, sizeof code, 14);
}

static void test_aarch64(void **state)
{
	static const uint32_t code[] = {
		0xb0000100, // adrp x0, 0x21000
		0xf9400c01, // ldr x1, [x0, 0x18]
		0xb0000102, // adrp x2, 0x21000
		0x91010042, // add x2, x2, 0x40
		0xf9408043, // ldr x3, [x2, 0x100], which is inside the array
		0xb0000104, // adrp x4, 0x21000
		0xf9010081, // str x1, [x4, 0x200]
	};
	check(EM_AARCH64, code, sizeof code, 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(test_x86_64), cmocka_unit_test(test_aarch64)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
