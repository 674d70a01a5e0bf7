// Takes the running thread's stack. Programs seldom keep frame pointers, and reading the unwind tables for each
// frame of each allocation is slow. So on x86-64 a return address is looked up once and its rule remembered,
// after which a frame costs one probe and two loads. Other processors use the compiler's unwinder.
#include "recorder.h"

#ifdef __x86_64__

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RULE_BITS = 16, MAX_PROBES = 16, PAGE = 4096, PAGE_SLOTS = 4096, LARGEST_FRAME = 8 << 20 };

union packed_rule {
	struct frame_rule rule;
	uint64_t bits;
};

// A slot keeps its address for good, so a reader never pairs one address with the rule of another.
static struct {
	uintptr_t pc;
	uint64_t bits;
} rules[1 << RULE_BITS];

static uintptr_t readable_pages[PAGE_SLOTS];

static inline struct frame_rule rule_for(uintptr_t pc)
{
	size_t first = pc * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RULE_BITS);
	for (size_t probe = 0; probe < MAX_PROBES; probe++) {
		__auto_type slot = &rules[(first + probe) % (1 << RULE_BITS)];
		uintptr_t owner = LOAD(&slot->pc);
		if (!owner && SWAP(&slot->pc, &owner, pc))
			owner = pc;
		if (owner != pc)
			continue;
		union packed_rule packed = {.bits = LOAD(&slot->bits)};
		if (!packed.bits) {
			packed.rule = frame_rule_at(pc - 1);
			STORE(&slot->bits, packed.bits);
		}
		return packed.rule;
	}
	return frame_rule_at(pc - 1);
}

void unwind_forget_code(void)
{
	for (size_t i = 0; i < 1 << RULE_BITS; i++)
		if (LOAD(&rules[i].bits))
			STORE(&rules[i].bits, 0);
}

// Hand-written code can have wrong tables, which must not lead us off the end of a stack. The kernel reads a
// signal mask before it finds that the request makes no sense, and so tells whether the memory is there.
static bool is_readable(uintptr_t page)
{
	uintptr_t *slot = &readable_pages[page % PAGE_SLOTS];
	if (LOAD(slot) == page)
		return true;
	int saved_errno = errno;
	bool readable = syscall(SYS_rt_sigprocmask, -1, page * PAGE, NULL, 8) < 0 && errno == EINVAL;
	errno = saved_errno;
	if (readable)
		STORE(slot, page);
	return readable;
}

static inline bool read_stack(uintptr_t address, uintptr_t *known_page, uintptr_t *ret)
{
	if (address % 8 || (address / PAGE != *known_page && !is_readable(address / PAGE)))
		return false;
	*known_page = address / PAGE;
	*ret = *(const uintptr_t *)address;
	return true;
}

unsigned unwind_callers(void *const *frame, uint64_t ret[STACK_DEPTH])
{
	uintptr_t fp = (uintptr_t)frame[0], pc = (uintptr_t)frame[1], sp = (uintptr_t)&frame[2];
	uintptr_t page = (uintptr_t)frame / PAGE;
	unsigned depth = 0;
	while (pc) {
		ret[depth++] = pc;
		if (depth == STACK_DEPTH)
			break;
		struct frame_rule rule = rule_for(pc);
		uintptr_t cfa = (rule.base == BASE_FP ? fp : sp) + rule.cfa_offset;
		if (rule.base == BASE_NONE || cfa <= sp || cfa - sp > LARGEST_FRAME)
			break;
		if ((rule.saved_fp && !read_stack(cfa + rule.saved_fp, &page, &fp)) ||
		    !read_stack(cfa - 8, &page, &pc))
			break;
		sp = cfa;
	}
	return depth;
}

#else

#include <unwind.h>

struct trace {
	uint64_t *returns;
	unsigned depth;
	uintptr_t frame;
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument)
{
	struct trace *trace = argument;
	if (_Unwind_GetCFA(context) > trace->frame && _Unwind_GetIP(context))
		trace->returns[trace->depth++] = _Unwind_GetIP(context);
	return trace->depth < STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

unsigned unwind_callers(void *const *frame, uint64_t ret[STACK_DEPTH])
{
	struct trace trace = {.returns = ret, .frame = (uintptr_t)frame};
	_Unwind_Backtrace(take_frame, &trace);
	return trace.depth;
}

void unwind_forget_code(void)
{
}

#endif
