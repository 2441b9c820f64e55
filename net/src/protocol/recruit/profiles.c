// What other nodes say of themselves, for an app that shows its tree.
#include "protocol/recruit/state.h"
#include "protocol/work/state.h"

#define INTERVIEW_SECONDS 1 // between two of one node

typedef struct dossier {
    clv_entry entry;
    cleave_profile profile;
    double asked_at;
    bool is_wanted; // by the latest call
} dossier;

static cleave_profile own_profile(clv_protocol *protocol) {
    cleave_profile own = {.id = protocol->id,
                          .is_known = true,
                          .speed = clv_speed_for_others(protocol),
                          .power = protocol->recruit->power,
                          .lending = protocol->work->lending};
    own.device_count = protocol->engine.list_devices(protocol->engine.self, own.devices);
    return own;
}

void clv_profiles_get(clv_protocol *protocol, cleave_profile *profiles, size_t count) {
    clv_table *dossiers = &protocol->recruit->dossiers;
    for (size_t i = 0; i < dossiers->count; i++) {
        ((dossier *)clv_table_at(dossiers, i))->is_wanted = false;
    }
    for (cleave_profile *each = profiles; each < profiles + count; each++) {
        dossier *kept = clv_table_find(dossiers, each->id);
        if (!kept && each->id != protocol->id &&
            (kept = clv_table_add(dossiers, each->id, sizeof *kept))) {
            kept->profile.id = each->id;
            kept->asked_at = -INFINITY;
        }
        if (kept) {
            kept->is_wanted = true;
            *each = kept->profile;
        } else {
            *each =
                each->id == protocol->id ? own_profile(protocol) : (cleave_profile){.id = each->id};
        }
    }
    protocol->recruit->has_interviews = true;
}

void clv_profiles_tick(clv_protocol *protocol) {
    clv_table *dossiers = &protocol->recruit->dossiers;
    protocol->recruit->has_interviews = false;
    for (size_t i = dossiers->count; i-- > 0;) {
        dossier *kept = clv_table_at(dossiers, i);
        if (!kept->is_wanted) {
            clv_table_remove(dossiers, &kept->entry);
        } else if (protocol->now >= kept->asked_at + INTERVIEW_SECONDS) {
            Clv__Interview interview = CLV__INTERVIEW__INIT;
            kept->asked_at = protocol->now;
            CLV_SEND_RECRUIT(protocol, kept->entry.key, INTERVIEW, interview, &interview,
                             CLV_INSIST);
        }
    }
}

void clv_profile_send(clv_protocol *protocol, clv_id to) {
    cleave_profile own = own_profile(protocol);
    Clv__Profile__Device devices[CLEAVE_MAX_DEVICES];
    Clv__Profile__Device *list[CLEAVE_MAX_DEVICES];
    for (unsigned i = 0; i < own.device_count; i++) {
        clv__profile__device__init(list[i] = &devices[i]);
        devices[i].number = own.devices[i].number;
        devices[i].kind = own.devices[i].kind;
        devices[i].units = own.devices[i].units;
        devices[i].name = own.devices[i].name;
    }
    Clv__Profile profile = CLV__PROFILE__INIT;
    profile.speed = own.speed;
    profile.supply = own.power.supply;
    profile.charge = own.power.charge;
    profile.celsius = own.power.celsius;
    profile.hot_celsius = own.power.hot_celsius;
    profile.lending = own.lending;
    profile.devices = list;
    profile.n_devices = own.device_count;
    CLV_SEND_RECRUIT(protocol, to, PROFILE, profile, &profile, CLV_TRY);
}

bool clv_profile_hear(clv_protocol *protocol, clv_id from, const Clv__Profile *said) {
    cleave_profile heard = {
        .id = from,
        .is_known = true,
        .speed = said->speed,
        .power = {(cleave_supply)said->supply, said->charge, said->celsius, said->hot_celsius},
        .lending = (cleave_lending)said->lending,
    };
    if (!isfinite(said->speed) || said->speed < 0 || clv_power_fault(&heard.power) ||
        said->lending > CLEAVE_LENDING_WITHDRAWN || said->n_devices > CLEAVE_MAX_DEVICES) {
        return false;
    }
    for (; heard.device_count < said->n_devices; heard.device_count++) {
        const Clv__Profile__Device *device = said->devices[heard.device_count];
        if (device->number >= CLEAVE_MAX_DEVICES || device->kind > CLEAVE_DEVICE_OPENCL_GPU) {
            return false;
        }
        cleave_device_brief *brief = &heard.devices[heard.device_count];
        *brief = (cleave_device_brief){device->number, device->kind, device->units, ""};
        clv_copy_text(brief->name, sizeof brief->name, device->name);
    }
    dossier *kept = clv_table_find(&protocol->recruit->dossiers, from);
    if (kept) {
        kept->profile = heard;
    }
    return true;
}
