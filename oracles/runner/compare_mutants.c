/* Changes a few numbers of a case.
 *
 * Two machines must make the same mutant, so no expression draws twice: C leaves the order of operands open. */
#include "compare.h"

#include <stdlib.h>

enum { ANY_NUMBER_PERCENT = 10, DICTIONARY_PERCENT = 40, CONSTANT_PERCENT = 80 };

static uint64_t state;
static const Parent *parent;
static Mutant *mutant;

/* SplitMix64. */
static uint64_t random_bits(void) {
  uint64_t bits = state += 0x9E3779B97F4A7C15u;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
  return bits ^ bits >> 31;
}

static int32_t below(int32_t count) { return (int32_t)((random_bits() >> 32) * (uint64_t)count >> 32); }

static bool chance(int32_t percent) { return below(100) < percent; }

static int bit_length(int32_t value) { return 32 - __builtin_clz((uint32_t)value | 1); }

/* From 1 up, with each length in bits as likely as the others. */
static int64_t logarithmic(int most_bits) {
  int32_t least = 1 << below(most_bits);
  return least + below(least);
}

static int64_t redrawn(const Number *number) {
  static const int SCALES[] = {6, 8, 12, 12, 12, 17, 17, 31};
  int bits = SCALES[below(sizeof SCALES / sizeof *SCALES)], most_bits = bit_length(number->highest);
  int64_t value = logarithmic(bits < most_bits ? bits : most_bits);
  bool is_negative = chance(25);
  return is_negative & (-value >= number->lowest) ? -value : value;
}

static int32_t some_place(void) {
  bool any = chance(ANY_NUMBER_PERCENT) | !parent->size_count;
  return below(any ? parent->number_count : parent->size_count);
}

static int64_t some_value(void) { return mutant->values[some_place()]; }

/* To work out every choice is quicker than to branch on a random number. */
static int64_t blind_value(int32_t place) {
  const Number *number = &parent->numbers[place];
  int64_t value = mutant->values[place], other = some_value(), fresh = redrawn(number);
  int64_t step = below(3) - 1, few = 1 + below(4), power = (int64_t)1 << below(bit_length(number->highest));
  int64_t choices[] = {
      value + few,   value - few,           other, other * few + step, power + step, 1,
      value * fresh, value + other * fresh, /* these two keep what it is divisible by */
  };
  int64_t related = choices[below(sizeof choices / sizeof *choices)];
  return chance(50) ? fresh : related;
}

/* The library may compare its constant with the number, or with a sum, a product or a quotient of it. */
static int64_t value_towards(int32_t place, int64_t constant) {
  int64_t value = mutant->values[place], other = some_value(), few = 1 + below(3);
  int64_t derived = parent->derived_count ? parent->derived[below(parent->derived_count)] : 1, gap = constant - derived;
  int64_t choices[] = {
      constant + few, constant - few, constant * other, value + gap, value + gap * other, value * constant / derived,
  };
  int64_t related = choices[below(sizeof choices / sizeof *choices)];
  return chance(50) ? constant : related;
}

/* Equal sizes often have to be equal, and small ones are often equal by chance. So all, some or none follow. */
static void set_with_twins(int32_t place, int64_t value) {
  uint64_t twins = 0, bits = random_bits(), choices[] = {0, bits >> 2, UINT64_MAX, UINT64_MAX};
  for (int32_t other = 0; other < parent->size_count; other++) {
    twins |= (uint64_t)(mutant->values[other] == mutant->values[place]) << other;
  }
  twins = place < parent->size_count ? twins & choices[bits % 4] : 0;
  for (uint64_t left = twins | (uint64_t)1 << place; left; left &= left - 1) {
    int each = __builtin_ctzll(left);
    const Number *number = &parent->numbers[each];
    if (value < number->lowest || value > number->highest) continue;
    mutant->values[each] = (int32_t)value;
    mutant->changed |= (uint64_t)(value != number->value) << each;
  }
}

/* Leaves room for one dim to be large, or to be the whole count of elements. */
static void flatten_around(int32_t place) {
  int32_t tensor = parent->numbers[place].tensor;
  for (int32_t other = 0; tensor != NO_TENSOR && other < parent->size_count; other++) {
    if (parent->numbers[other].tensor == tensor && mutant->values[other] != mutant->values[place]) {
      set_with_twins(other, 1);
    }
  }
}

static const Phrase *some_phrase(const Dictionary *dictionary) {
  if (!dictionary->count || !chance(DICTIONARY_PERCENT)) return NULL;
  return &dictionary->phrases[(uint32_t)(logarithmic(bit_length(dictionary->count)) - 1) % (uint32_t)dictionary->count];
}

void start_from(Mutant *first, const Parent *from) {
  parent = from;
  mutant = first;
  mutant->changed = 0;
  for (int32_t place = 0; place < parent->number_count; place++) mutant->values[place] = parent->numbers[place].value;
}

/* Turns what `start_from` was given into the mutant of this seed, whatever it was before. */
void mutate(const Dictionary *dictionary, uint64_t seed) {
  static const int32_t STEPS[] = {1, 1, 1, 2, 2, 2, 3, 4};
  for (; mutant->changed; mutant->changed &= mutant->changed - 1) {
    int place = __builtin_ctzll(mutant->changed);
    mutant->values[place] = parent->numbers[place].value;
  }
  state = seed;
  state = random_bits();
  const Phrase *phrase = some_phrase(dictionary);
  int32_t word = phrase ? below(phrase->count) : 0;
  mutant->steps = STEPS[below(sizeof STEPS / sizeof *STEPS)];
  for (int32_t step = 0; step < mutant->steps; step++) {
    int32_t place = some_place();
    bool from_phrase = phrase && step < phrase->count && (step == 0 || chance(CONSTANT_PERCENT));
    int64_t value = from_phrase ? value_towards(place, phrase->constants[(word + step) % phrase->count]) : blind_value(place);
    if (step == 0) mutant->first_changed = place;
    if (step == 0 && chance(10)) flatten_around(place);
    set_with_twins(place, value);
  }
}
