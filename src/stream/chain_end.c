#include "stream/chain_end.h"

const struct chain_end_words *chain_end_words(unsigned end)
{
	static const struct chain_end_words words[CHAIN_ENDS + 1] = {
		[CHAIN_UNCHECKED] = { "unchecked", "", "" },
		[CHAIN_WHOLE] = { "whole", "", "" },
		[CHAIN_CUT_STACK_SIZE] = { "stack_size", "the stack was larger than the copy of it",
					   "--call-graph dwarf,SIZE copies up to 60 KiB." },
		[CHAIN_CUT_DEPTH] = { "depth", "there were more frames than a chain can hold", "" },
		[CHAIN_CUT_NO_TABLE] = { "no_unwind_table",
					 "some code has neither an unwind table nor frame pointers",
					 "" },
		[CHAIN_CUT_NO_FRAME_POINTER] = { "no_frame_pointer",
						 "some code has no frame pointers",
						 "-g needs none." },
		[CHAIN_CUT_NO_MAPPING] = { "no_mapping",
					   "an address lay in no code that evtop knew of", "" },
		[CHAIN_CUT_UNREADABLE] = { "unreadable", "part of the stack was not in memory",
					   "" },
		[CHAIN_CUT_OTHER_STACK] = { "other_stack",
					    "the thread had changed to another stack", "" },
		[CHAIN_ENDS] = { "other", "of something that only a later evtop knows", "" },
	};

	return &words[end < CHAIN_ENDS ? end : CHAIN_ENDS];
}
