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
  return -value >= number->lowest && chance(25) ? -value : value;
}

static int32_t some_place(void) {
  bool any = !parent->size_count || chance(ANY_NUMBER_PERCENT);
  return below(any ? parent->number_count : parent->size_count);
}

static int64_t some_value(void) { return mutant->values[some_place()]; }

static int64_t blind_value(int32_t place) {
  const Number *number = &parent->numbers[place];
  int64_t value = mutant->values[place], other = some_value(), fresh = redrawn(number), step = below(3) - 1;
  switch (below(16)) {
    case 0: return value + 1 + below(4);
    case 1: return value - 1 - below(4);
    case 2: return other;
    case 3: return other * (1 + below(3)) + step;
    case 4: return value * fresh; /* stays divisible */
    case 5: return value + other * fresh;
    case 6: return ((int64_t)1 << below(bit_length(number->highest))) + step;
    case 7: return 1;
    default: return fresh;
  }
}

/* The library may compare its constant with the number, or with a sum, a product or a quotient of it. */
static int64_t value_towards(int32_t place, int64_t constant) {
  int64_t value = mutant->values[place], other = some_value();
  int64_t derived = parent->derived_count ? parent->derived[below(parent->derived_count)] : value;
  switch (below(12)) {
    case 0: return constant + 1 + below(3);
    case 1: return constant - 1 - below(3);
    case 2: return constant * other;
    case 3: return value + constant - derived;
    case 4: return value + (constant - derived) * other;
    case 5: return derived ? value * constant / derived : constant;
    default: return constant;
  }
}

static void set(int32_t place, int64_t value) {
  const Number *number = &parent->numbers[place];
  if (value < number->lowest || value > number->highest) return;
  uint64_t bit = (uint64_t)1 << place;
  mutant->values[place] = (int32_t)value;
  mutant->changed = value == number->value ? mutant->changed & ~bit : mutant->changed | bit;
}

/* Equal sizes often have to be equal, and small ones are often equal by chance. */
static void set_with_twins(int32_t place, int64_t value) {
  int32_t old = mutant->values[place], choice = below(4);
  uint64_t twins = choice == 0 ? 0 : choice == 1 ? random_bits() : UINT64_MAX;
  for (int32_t other = 0; twins && place < parent->size_count && other < parent->size_count; other++) {
    if (mutant->values[other] == old && twins >> other & 1) set(other, value);
  }
  set(place, value);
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
  return &dictionary->phrases[(logarithmic(bit_length(dictionary->count)) - 1) % dictionary->count];
}

void start_from(Mutant *first, const Parent *from) {
  parent = from;
  mutant = first;
  mutant->changed = 0;
  for (int32_t place = 0; place < parent->number_count; place++) mutant->values[place] = parent->numbers[place].value;
}

/* Turns one mutant of a parent into another. */
void mutate(Mutant *earlier, const Parent *from, const Dictionary *dictionary, uint64_t seed) {
  static const int32_t STEPS[] = {1, 1, 1, 2, 2, 2, 3, 4};
  start_from(earlier, from);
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
