// Keeps the address in step with the analysis. st.query_params would add a history entry for
// each move of a dial. Tells the browser's other tabs of each change, so that they follow it.
export default function ({ data: { names, query, shown, revisions }, setTriggerValue }) {
  const address = new URL(window.location);
  for (const name of names) address.searchParams.delete(name);
  for (const [name, value] of Object.entries(query)) address.searchParams.set(name, value);
  if (address.href !== window.location.href) history.replaceState(history.state, "", address);
  if (!revisions) return;

  const tabs = (window.dlcoreTabs ??= new BroadcastChannel("dlcore"));
  tabs.onmessage = ({ data: theirs }) => {
    if (theirs[shown] !== revisions[shown]) setTriggerValue("changed", Date.now());
  };
  if (tabs.told !== (tabs.told = JSON.stringify(revisions))) tabs.postMessage(revisions);
}
