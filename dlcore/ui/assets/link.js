// Keeps the address in step with the analysis. st.query_params would add a history entry for
// each move of a dial. Tells the browser's other tabs of each change, so that they follow it.
export default function ({ data: { names, query, shown, revisions }, setTriggerValue }) {
  const address = new URL(window.location);
  for (const name of names) address.searchParams.delete(name);
  for (const [name, value] of Object.entries(query)) address.searchParams.set(name, value);
  if (address.href !== window.location.href) history.replaceState(history.state, "", address);
  if (!revisions) return;

  // After a restart or a long gap the tab meets a new session, which has drawn no control yet and
  // would ignore the next click. Streamlit does not redraw by itself.
  const app = document.querySelector("[data-test-connection-state]");
  window.dlcoreConnection?.disconnect();
  window.dlcoreConnection = new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED") setTriggerValue("changed", Date.now());
    // Else Streamlit would tell that session the address that the tab was first opened with.
    else window.dispatchEvent(new PopStateEvent("popstate"));
  });
  window.dlcoreConnection.observe(app, { attributeFilter: ["data-test-connection-state"] });

  const tabs = (window.dlcoreTabs ??= new BroadcastChannel("dlcore"));
  tabs.onmessage = ({ data: theirs }) => {
    if (theirs[shown] !== revisions[shown]) setTriggerValue("changed", Date.now());
  };
  if (tabs.told !== (tabs.told = JSON.stringify(revisions))) tabs.postMessage(revisions);
}
