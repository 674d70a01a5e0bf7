#include "ui/gate.h"

#include "base/text.h"
#include "ui/messages.h"
#include "views/suppression.h"

static bool check_leaks(const struct gate *gate, struct analysis *analysis)
{
	struct total leaks = suppression_count_leaks(analysis, &gate->suppressed);
	if (leaks.bytes <= gate->allowed_leaks)
		return false;
	say("failed: %s leaked in %s object%s; --view leaks lists them", human_size(leaks.bytes).text,
	    human_count(leaks.count).text, plural(leaks.count));
	return true;
}

static struct error *check_growth(const struct gate *gate, const struct query *query, bool *ret)
{
	TRY(analysis_complete(query->baseline));
	uint64_t now = totals_live_bytes(analysis_totals(query->analysis));
	uint64_t before = totals_live_bytes(analysis_totals(query->baseline));
	if (now > before + gate->allowed_growth) {
		say("failed: the live heap grew by %s; --view roots shows where", human_size(now - before).text);
		*ret = true;
	}
	return NULL;
}

struct error *gate_check(const struct gate *gate, const struct query *query, bool *ret)
{
	if (!gate_is_set(gate))
		return NULL;
	TRY(analysis_complete(query->analysis));
	const struct journal *journal = query->analysis->journal;
	if (gate->on_leaks && check_leaks(gate, query->analysis))
		*ret = true;
	else if (gate->on_leaks && journal->blind_spot)
		return error_new("--fail-on leaks cannot be decided: %s", journal->blind_spot_cause);
	if (gate->on_problems && journal->is_approximate)
		return error_new("--fail-on problems cannot be decided: %s", journal->blind_spot_cause);
	TRY(gate->on_growth ? check_growth(gate, query, ret) : NULL);
	size_t problems = journal->problem_count;
	if (gate->on_problems && problems) {
		say("failed: %zu problem%s; --view problems lists them", problems, plural(problems));
		*ret = true;
	}
	return NULL;
}
