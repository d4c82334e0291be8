#include "formats/logs/column.h"

#include "base/array.h"
#include "base/ascii.h"
#include "base/text.h"
#include "base/utf8.h"

#include <string.h>

/* Names that tools fix, with their words joined and their unit left off. */
static const struct {
    const char *keys;
    enum role role;
    unsigned slot;
    enum vendor dialect;
} known_names[] = {
    {"host hostname node nodename", ROLE_HOST, 0, 0},
    {"uuid gpuuuid uniqueid serial gpuserial", ROLE_UUID, 0, 0},
    {"pcibusid gpubusid busid pcibus bdf", ROLE_BUS, 0, 0},
    {"index idx gpu gpuid gpuindex gpuidx gpunumber gpunum gpuno device deviceid deviceindex dev "
     "card channel sensor sensorname domain zone socket package component rail outlet outletid "
     "outletname plug plugid meterid",
     ROLE_INDEX, 0, 0},
    {"tile tileid", ROLE_TILE, 0, 0},
    {"name gpuname productname devicename cardseries marketname model", ROLE_NAME, 0, 0},

    {"powerdraw gpupowerdraw pwr dcgmfidevpowerusage", ROLE_VALUE, POWER_W, VENDOR_NVIDIA},
    {"powerdrawaverage", ROLE_VALUE, AVERAGE_POWER_W, VENDOR_NVIDIA},
    {"powerdrawinstant", ROLE_VALUE, INSTANT_POWER_W, VENDOR_NVIDIA},
    {"powerlimit enforcedpowerlimit powercap gpupowerlimit", ROLE_VALUE, POWER_LIMIT_W, 0},
    {"clockscurrentsm clockssm clockscurrentgraphics clocksgr pclk", ROLE_VALUE, CLOCK_MHZ,
     VENDOR_NVIDIA},
    {"clockscurrentmemory clocksmem", ROLE_VALUE, MEMORY_CLOCK_MHZ, VENDOR_NVIDIA},
    {"temperaturegpu gtemp", ROLE_VALUE, TEMPERATURE_C, VENDOR_NVIDIA},
    {"utilizationgpu sm", ROLE_VALUE, UTILISATION_PERCENT, VENDOR_NVIDIA},
    {"clocksthrottlereasonsactive clockseventreasonsactive", ROLE_THROTTLE_MASK, 0, VENDOR_NVIDIA},

    {"socketpower averagesocketpower currentsocketpower averagegraphicspackagepower "
     "currentsocketgraphicspackagepower",
     ROLE_VALUE, POWER_W, VENDOR_AMD},
    {"maxgraphicspackagepower", ROLE_VALUE, POWER_LIMIT_W, VENDOR_AMD},
    {"gfx0clk gfxclock gfxclk sclkclockspeed", ROLE_VALUE, CLOCK_MHZ, VENDOR_AMD},
    {"mem0clk mclkclockspeed", ROLE_VALUE, MEMORY_CLOCK_MHZ, VENDOR_AMD},
    {"edge hotspot hotspottemperature temperaturesensoredge temperaturesensorjunction", ROLE_VALUE,
     TEMPERATURE_C, VENDOR_AMD},
    {"gfx gfxusage", ROLE_VALUE, UTILISATION_PERCENT, VENDOR_AMD},
    {"xcp", ROLE_NONE, 0, VENDOR_AMD},

    {"clock smclock gpuclock gpufrequency", ROLE_VALUE, CLOCK_MHZ, 0},
    {"mclk memclock memoryclock", ROLE_VALUE, MEMORY_CLOCK_MHZ, 0},
    {"temp temperature gputemp gputemperature gpucoretemperature", ROLE_VALUE, TEMPERATURE_C, 0},
    {"util utilization utilisation gpuutil gpuutilization gpuutilisation gpuuse", ROLE_VALUE,
     UTILISATION_PERCENT, 0},
    {"memoryused memused gpumemoryused fb vramused usedvram vramtotalusedmemory", ROLE_VALUE,
     MEMORY_USED_MIB, 0},
};

#define POWER_WORDS "power pwr wattage"

/* With one of these in its name, a column is about power but is no reading of it. */
static const char other_words[] =
    "limit cap capping reasons max maximum min minimum peak default enforced requested target "
    "threshold budget tdp tgp pl rated management state mode source profile profiles smoothing "
    "brake throttle violation factor apparent reactive efficiency per std stddev median error "
    "uncertainty baseline idle remaining capacity % pct percent disk net";

static const char time_words[] = "time times timestamp timestamps datetime date ts t unix unixtime "
                                 "epoch elapsed uptime monotonic seconds sec secs walltime utc";
static const char time_qualifiers[] = "stamp local wall clock rel relative since start iso sample "
                                      "posix in of day 8601 / system current run";

enum dimension slot_dimension(unsigned slot)
{
    static const enum dimension dimensions[SLOT_COUNT] = {
        [POWER_W] = DIMENSION_POWER,
        [INSTANT_POWER_W] = DIMENSION_POWER,
        [AVERAGE_POWER_W] = DIMENSION_POWER,
        [POWER_LIMIT_W] = DIMENSION_POWER,
        [COUNTER_J] = DIMENSION_ENERGY,
        [STEP_ENERGY_J] = DIMENSION_ENERGY,
        [CLOCK_MHZ] = DIMENSION_FREQUENCY,
        [MEMORY_CLOCK_MHZ] = DIMENSION_FREQUENCY,
        [TEMPERATURE_C] = DIMENSION_TEMPERATURE,
        [UTILISATION_PERCENT] = DIMENSION_SHARE,
        [MEMORY_USED_MIB] = DIMENSION_SIZE,
    };
    return dimensions[slot];
}

/* A name that is all in capitals may have lost the small m of "mW". */
static struct unit unit_in_name(const struct words *words, size_t index)
{
    return find_spelt_unit(words, index, words->has_small_letters);
}

static bool take_throttle_flag(const char *key, struct column *column)
{
    static const char *const prefixes[] = {"clocksthrottlereasons", "clockseventreasons"};
    const char *flag = NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(key, prefixes[i], strlen(prefixes[i])) == 0)
            flag = key + strlen(prefixes[i]);
    for (unsigned reason = 0; flag && reason < THROTTLE_REASON_COUNT; reason++) {
        struct words words;
        split_words(throttle_reason_name(reason), &words);
        if (strcmp(flag, words.joined) == 0) {
            column->role = ROLE_THROTTLE_FLAG;
            column->slot = reason;
            return true;
        }
    }
    return false;
}

static bool take_known_name(const struct words *words, struct column *column)
{
    char key[sizeof words->joined];
    COPY_STRING(key, words->joined);
    const char *last = words->items[words->count - 1];
    struct unit unit = words->count > 1 ? unit_in_name(words, words->count - 1) : (struct unit){0};
    if (unit.dimension && strlen(key) > strlen(last))
        key[strlen(key) - strlen(last)] = '\0';
    for (size_t i = 0; i < COUNT_OF(known_names); i++) {
        enum dimension wanted =
            known_names[i].role == ROLE_VALUE ? slot_dimension(known_names[i].slot) : 0;
        if (!word_in(key, known_names[i].keys) || (unit.dimension && unit.dimension != wanted))
            continue;
        column->role = known_names[i].role;
        column->slot = known_names[i].slot;
        column->dialect = known_names[i].dialect;
        column->unit = unit.dimension ? unit : plain_unit(wanted);
        if (column->dialect)
            column->subject.kind = KIND_GPU;
        return true;
    }
    return take_throttle_flag(key, column);
}

static bool take_time_name(const struct words *words, struct column *column)
{
    struct unit unit = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if (find_unit(word).dimension == DIMENSION_TIME)
            unit = find_unit(word);
        else if (!word_in(word, time_words) && !word_in(word, time_qualifiers))
            return false;
    }
    if (!words_have(words, time_words))
        return false;
    column->role = ROLE_TIME;
    column->unit = unit;
    column->utc = words_have(words, "utc");
    return true;
}

/* As in "Energy (kW h)" and "watt_seconds", but not in "power_w_us" or "GPU (W) hour 1". */
static bool is_followed_by_time(const struct words *words, size_t index)
{
    size_t next = index + 1;
    if (next == words->count || words->joints[next] == JOINT_BRACKET ||
        find_unit(words->items[next]).dimension != DIMENSION_TIME)
        return false;
    bool is_last = next + 1 == words->count;
    if (words_have(words, POWER_WORDS))
        return is_last && word_in(words->items[next], "h hr hrs hour hours");
    return is_last || !is_digit(words->items[next + 1][0]);
}

static struct unit find_measure_unit(const struct words *words, bool named)
{
    for (size_t i = words->count; i-- > 0;) {
        const char *word = words->items[i];
        struct unit unit = unit_in_name(words, i);
        if (unit.dimension != DIMENSION_POWER && unit.dimension != DIMENSION_ENERGY)
            continue;
        bool last = i + 1 == words->count;
        if (unit.dimension == DIMENSION_POWER && is_followed_by_time(words, i)) {
            unit.dimension = DIMENSION_ENERGY;
            unit.scale *= find_unit(words->items[i + 1]).scale;
            last = true;
        }
        /* "Power/W" gives a unit, but "FPS/W" and "J/token" are ratios. */
        if (words_have(words, "/") && !(named && last))
            break;
        if (named || last || strlen(word) > 3)
            return unit;
    }
    return (struct unit){0};
}

/* Drops the "total" of "total_energy", which there means "so far". */
static struct subject find_measured_subject(struct words words, bool is_energy)
{
    for (size_t i = 0; is_energy && i < words.count; i++)
        if (strcmp(words.items[i], "total") == 0)
            COPY_STRING(words.items[i], "cumulative");
    return find_subject(&words);
}

/* "p95" is no device, though "p40" and "p100" are. */
static bool names_a_percentile(const struct words *words)
{
    for (size_t i = 1; i < words->count; i++)
        if (strcmp(words->items[i - 1], "p") == 0 && word_in(words->items[i], "25 50 75 90 95 99"))
            return true;
    return false;
}

/* nvidia-smi's module power, and jpwr's columns, which are named for a method and a device. */
static bool is_always_in_watts(const struct words *words, bool says_power)
{
    if (strncmp(words->joined, "modulepowerdraw", strlen("modulepowerdraw")) == 0)
        return true;
    return words->count > 1 && word_in(words->items[0], "pynvml rocm gc gh") &&
           (says_power || (words->count == 2 && is_digit(words->items[1][0])));
}

static void take_measure_name(const struct words *words, struct column *column)
{
    bool says_power = words_have(words, POWER_WORDS);
    bool says_energy = words_have(words, "energy");
    struct unit unit = find_measure_unit(words, says_power || says_energy);
    if (!unit.dimension && is_always_in_watts(words, says_power))
        unit = plain_unit(DIMENSION_POWER);
    if (words_have(words, other_words) || names_a_percentile(words) ||
        !(unit.dimension || says_power || says_energy))
        return;

    bool is_energy = unit.dimension ? unit.dimension == DIMENSION_ENERGY : says_energy;
    column->role = ROLE_VALUE;
    column->unit = unit;
    column->subject = find_measured_subject(*words, is_energy);
    if (is_energy)
        column->slot = words_have(words, "delta interval") ? STEP_ENERGY_J : COUNTER_J;
    else if (words_have(words, "instant instantaneous"))
        column->slot = INSTANT_POWER_W;
    else
        column->slot = words_have(words, "average avg mean") ? AVERAGE_POWER_W : POWER_W;
}

void describe_column(const char *name, struct column *column)
{
    *column = (struct column){.subject = {.kind = KIND_UNKNOWN, .number = NO_NUMBER}};
    COPY_UTF8(column->title, name + (*name == '#'));
    struct words words;
    split_words(name, &words);
    COPY_STRING(column->key, words.joined);
    if (words.count == 0)
        return;
    if (!take_time_name(&words, column) && !take_known_name(&words, column))
        take_measure_name(&words, column);
    column->about_gpus = column->dialect || find_subject(&words).kind == KIND_GPU ||
                         word_in(column->key, "index uuid device");
}
