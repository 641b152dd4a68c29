/* The arm64 half of instruction.h. */
#pragma once

#include "kernel/uprobe/instruction.h"

bool instruction_arm64_decode(const struct code *code, struct instruction *instruction);
uint64_t instruction_arm64_stub_pointer(const struct code *code, uint64_t address);
