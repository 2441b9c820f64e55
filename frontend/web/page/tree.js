// The cell tree, and each device's part in the picture. What nodes say only ever becomes text.
import {hueOf} from './picture.js';

const box = document.getElementById('tree');
const census = document.getElementById('census');
const POLL_MILLISECONDS = 500;
const LENDING = {
    slowed: 'Helps at half speed',
    stopped: 'Has stopped helping',
    withdrawn: 'Has withdrawn',
};

let tree = null;
let tally = null;
const rates = new Map(); // of each device, in the latest picture that it had a part in

function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), {className});
    made.append(...children.filter(Boolean));
    return made;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
const joined = (...parts) => parts.filter(Boolean).join(' · ');
export const rounded = number => Number(number.toPrecision(3)).toLocaleString('en');

function powerText({supply, charge, celsius}) {
    const source = supply === 'unknown' ? 'power unknown' : supply;
    return joined(charge === null ? source : `${source} ${Math.round(charge)}%`,
                  celsius !== null && `${Math.round(celsius)} °C`);
}

function deviceView(member, device) {
    const key = `${member.id} ${device.id}`;
    const rows = tally.shares.get(key)?.rows ?? 0;
    const percent = 100 * rows / tally.height;
    const seconds = tally.seconds ?? (performance.now() - tally.started) / 1000;
    if (rows) {
        rates.set(key, `${rounded(rows * tally.width / seconds / 1e6)} Mpixel/s`);
    }
    const rate = rows ? joined(rates.get(key), `${Math.round(percent)}%`)
                      : joined(rates.has(key) && `last ${rates.get(key)}`, 'idle');
    const title = device.id === 'host' ? joined('host', counted(device.units, 'worker'))
                                       : joined(device.id, device.type.toUpperCase());
    const made =
        element('div', 'device', element('div', 'row', title, element('span', 'rate', rate)),
                element('div', 'share'));
    made.title = device.name;
    made.style.setProperty('--hue', hueOf(key));
    made.style.setProperty('--share', `${percent}%`);
    return made;
}

function memberView(member) {
    const {profile} = member;
    const role = joined(member.id === tree.own && 'this node', member.coordinator && 'coordinator');
    const facts = profile ? joined(profile.speed && `${rounded(profile.speed / 1e9)} Gflop/s`,
                                   powerText(profile.power))
                          : 'not heard from yet';
    const warning = tally.refusals.get(member.id) ?? LENDING[profile?.lending];
    return element(
        'div', 'node',
        element('div', 'row', element('bdi', 'name', member.name), element('span', 'role', role)),
        element('div', 'facts', facts), warning && element('div', 'warning', warning),
        ...(profile?.devices ?? []).map(device => deviceView(member, device)));
}

// `latest` is the tally of the picture on show.
export function drawTree(latest) {
    tally = latest;
    if (!tree || !tally) {
        return;
    }
    const roots = new DocumentFragment();
    const views = new Map();
    let shown = 0;
    for (const cell of tree.cells) {
        const heading = tree.networked && element('h3', '', `Cell ${cell.id.slice(0, 6)}`);
        views.set(cell.id, element('div', 'cell', heading, ...cell.members.map(memberView)));
        (views.get(cell.parent) ?? roots).append(views.get(cell.id));
        shown += cell.members.length;
    }
    box.replaceChildren(roots);
    census.textContent = shown < tree.nodes
                             ? `the first ${shown} of ${tree.nodes} nodes`
                             : `${counted(shown, 'node')} in ${counted(views.size, 'cell')}`;
    document.getElementById('alone').hidden = tree.networked;
}

// It asks again and again, since browsers allow all tabs only six lasting connections together.
// The first answers come quickly, each knowing more than the one before.
export async function watchTree() {
    for (let pause = 20, known = null;; pause = Math.min(2 * pause, POLL_MILLISECONDS)) {
        await new Promise(requestAnimationFrame); // which a hidden tab does not get
        const text = await fetch('tree').then(r => r.ok ? r.text() : null).catch(() => null);
        box.classList.toggle('stale', !text);
        if (!text) {
            tree = null;
            census.textContent = 'the server does not answer';
        } else if (text !== known) {
            tree = JSON.parse(text);
            drawTree(tally);
        }
        known = text;
        await new Promise(resolve => setTimeout(resolve, pause));
    }
}
