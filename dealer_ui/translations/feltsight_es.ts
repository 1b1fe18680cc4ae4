<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="es" sourcelanguage="en">
<context>
    <name>Feltsight</name>
    <message>
        <source>+ {amount} (no chip)</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>+ {amount} (sin ficha)</translation>
    </message>
    <message>
        <source>A card is face down</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Hay una carta boca abajo</translation>
    </message>
    <message>
        <source>A card&apos;s corner is hidden</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La esquina de una carta está tapada</translation>
    </message>
    <message>
        <source>A deck can be checked only with no wager on the table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La baraja solo se puede revisar sin apuestas en la mesa</translation>
    </message>
    <message>
        <source>A joker is showing</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Hay un comodín a la vista</translation>
    </message>
    <message>
        <source>A marked card is hard to read</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Una carta señalada se lee mal</translation>
    </message>
    <message>
        <source>A minimum must be above 0 and at most its maximum</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El mínimo debe ser mayor que 0 y no superar el máximo</translation>
    </message>
    <message>
        <source>A recording cannot be read: {cause}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se puede leer una grabación: {cause}</translation>
    </message>
    <message>
        <source>About {paid} was put down, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se pusieron unos {paid} y tocaba pagar {due}</translation>
    </message>
    <message>
        <source>Acknowledge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Enterado</translation>
    </message>
    <message>
        <source>After</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Después</translation>
    </message>
    <message>
        <source>Alert in round {number}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Alerta en la ronda {number}</translation>
    </message>
    <message>
        <source>Alerts</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Alertas</translation>
    </message>
    <message>
        <source>All 52 cards are there, once each</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Están las 52 cartas, sin repetidas</translation>
    </message>
    <message>
        <source>Another card could be hidden</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Podría haber otra carta tapada</translation>
    </message>
    <message>
        <source>Ante</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Ante</translation>
    </message>
    <message>
        <source>Are these all the cards?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Son todas las cartas?</translation>
    </message>
    <message>
        <source>Ask for the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Pida la apuesta {wager}</translation>
    </message>
    <message>
        <source>At least {paid} was put down, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se pusieron al menos {paid} y tocaba pagar {due}</translation>
    </message>
    <message>
        <source>Badge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Tarjeta</translation>
    </message>
    <message>
        <source>Badge, staff number or name</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Tarjeta, número o nombre</translation>
    </message>
    <message>
        <source>Banker</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Banca</translation>
    </message>
    <message>
        <source>Banker pair</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Pareja banca</translation>
    </message>
    <message>
        <source>Banker&apos;s {won} beats Player&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Banca con {won} gana a Jugador con {lost}</translation>
    </message>
    <message>
        <source>Before</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Antes</translation>
    </message>
    <message>
        <source>Bets are closed</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No va más</translation>
    </message>
    <message>
        <source>Bets ▶</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Apuestas ▶</translation>
    </message>
    <message>
        <source>Bonus</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Bono</translation>
    </message>
    <message>
        <source>Both have {hand}: a copy {verb}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Ambos tienen {hand}: la mano igual {verb}</translation>
    </message>
    <message>
        <source>CHECK</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>REVISAR</translation>
    </message>
    <message>
        <source>Call the supervisor</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Llame al supervisor</translation>
    </message>
    <message>
        <source>Camera fault</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Avería de cámara</translation>
    </message>
    <message>
        <source>Camera misread</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Error de lectura</translation>
    </message>
    <message>
        <source>Camera {number} cannot read the cards: check its focus and the light</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} no puede leer las cartas: revise el enfoque y la luz</translation>
    </message>
    <message>
        <source>Camera {number} cannot read the table: most zones are hidden or never at rest</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} no puede leer la mesa: casi todas las zonas están tapadas o en movimiento</translation>
    </message>
    <message>
        <source>Camera {number} has no colour (night mode)</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} no da color (modo nocturno)</translation>
    </message>
    <message>
        <source>Camera {number} is bumped</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} se ha movido</translation>
    </message>
    <message>
        <source>Camera {number} is covered</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} está tapada</translation>
    </message>
    <message>
        <source>Camera {number} is dark</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} está a oscuras</translation>
    </message>
    <message>
        <source>Camera {number} is frozen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La imagen de la cámara {number} está congelada</translation>
    </message>
    <message>
        <source>Camera {number} is lost ({cause})</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se ha perdido la cámara {number} ({cause})</translation>
    </message>
    <message>
        <source>Camera {number} is mirrored; turn off its mirror setting</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} está en espejo; desactive ese ajuste</translation>
    </message>
    <message>
        <source>Camera {number} keeps moving</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara {number} no deja de moverse</translation>
    </message>
    <message>
        <source>Camera {number}: no image</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cámara {number}: sin imagen</translation>
    </message>
    <message>
        <source>Change dealer</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cambiar de crupier</translation>
    </message>
    <message>
        <source>Change game</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cambiar de juego</translation>
    </message>
    <message>
        <source>Check deck</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Revisar baraja</translation>
    </message>
    <message>
        <source>Check the dealer&apos;s hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Revise la mano del crupier</translation>
    </message>
    <message>
        <source>Check the felt, and confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Revise el paño y confirme</translation>
    </message>
    <message>
        <source>Check the marked cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Revise las cartas señaladas</translation>
    </message>
    <message>
        <source>Check the {wager} spot</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Revise la casilla de {wager}</translation>
    </message>
    <message>
        <source>Checked on the felt</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Comprobado en el paño</translation>
    </message>
    <message>
        <source>Chips stand on the ring</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Hay fichas sobre la línea</translation>
    </message>
    <message>
        <source>Choose the reason, then use the badge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Elija el motivo y luego pase la tarjeta</translation>
    </message>
    <message>
        <source>Close</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cerrar</translation>
    </message>
    <message>
        <source>Close table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cerrar mesa</translation>
    </message>
    <message>
        <source>Collected</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Retirado</translation>
    </message>
    <message>
        <source>Confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Confirmar</translation>
    </message>
    <message>
        <source>Count the cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cuente las cartas</translation>
    </message>
    <message>
        <source>Create the administrator</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Crear el administrador</translation>
    </message>
    <message>
        <source>DEAD</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>MUERTA</translation>
    </message>
    <message>
        <source>Dead hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Mano muerta</translation>
    </message>
    <message>
        <source>Dead hand: the wagers are returned</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Mano muerta: se devuelven las apuestas</translation>
    </message>
    <message>
        <source>Deal</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Repartir</translation>
    </message>
    <message>
        <source>Deal by hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Reparto manual</translation>
    </message>
    <message>
        <source>Dealer</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Crupier</translation>
    </message>
    <message>
        <source>Dealer&apos;s error</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Error del crupier</translation>
    </message>
    <message>
        <source>Dealer&apos;s {hand} does not qualify</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El crupier no califica con {hand}</translation>
    </message>
    <message>
        <source>Dealer&apos;s {won} beats Player&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Crupier con {won} gana a Jugador con {lost}</translation>
    </message>
    <message>
        <source>Deck check: {count} cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Revisión de baraja: {count} cartas</translation>
    </message>
    <message>
        <source>Demo</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Demo</translation>
    </message>
    <message>
        <source>Doubled</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Repetidas</translation>
    </message>
    <message>
        <source>Draw a card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Sacar carta</translation>
    </message>
    <message>
        <source>Draws</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Pide carta</translation>
    </message>
    <message>
        <source>Drill</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Ejercicios</translation>
    </message>
    <message>
        <source>End manual entry</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Terminar entrada manual</translation>
    </message>
    <message>
        <source>End round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Terminar ronda</translation>
    </message>
    <message>
        <source>End the round first</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Termine antes la ronda</translation>
    </message>
    <message>
        <source>Enter it, or confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Introdúzcala o confirme</translation>
    </message>
    <message>
        <source>Enter the wager</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Introduzca la apuesta</translation>
    </message>
    <message>
        <source>Enter the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Introduzca {wager}</translation>
    </message>
    <message>
        <source>Every seat needs its {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cada puesto necesita su {wager}</translation>
    </message>
    <message>
        <source>Every wager goes back to the player</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Todas las apuestas vuelven al jugador</translation>
    </message>
    <message>
        <source>FOLD</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>NO VA</translation>
    </message>
    <message>
        <source>Feltsight: players</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Feltsight: jugadores</translation>
    </message>
    <message>
        <source>Finished</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Terminada</translation>
    </message>
    <message>
        <source>Fold</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No ir</translation>
    </message>
    <message>
        <source>Fold or play</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Jugar o no ir</translation>
    </message>
    <message>
        <source>Folded</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No va</translation>
    </message>
    <message>
        <source>Folded with {hand}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No va, con {hand}</translation>
    </message>
    <message>
        <source>Folded; turn the hand over if it is tucked</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No va; descubra la mano si la ha reservado</translation>
    </message>
    <message>
        <source>Free play</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Juego libre</translation>
    </message>
    <message>
        <source>HELD</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>RETENIDA</translation>
    </message>
    <message>
        <source>House win</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Ganancia de la casa</translation>
    </message>
    <message>
        <source>How long is the straight?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿De cuántas cartas es la escalera?</translation>
    </message>
    <message>
        <source>Insurance</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Seguro</translation>
    </message>
    <message>
        <source>Jokers: {count}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Comodines: {count}</translation>
    </message>
    <message>
        <source>LOSE</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>PIERDE</translation>
    </message>
    <message>
        <source>Last rounds</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Últimas rondas</translation>
    </message>
    <message>
        <source>Later ▶</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Siguiente ▶</translation>
    </message>
    <message>
        <source>Limits</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Límites</translation>
    </message>
    <message>
        <source>Manual entry</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Entrada manual</translation>
    </message>
    <message>
        <source>Maximum</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Máximo</translation>
    </message>
    <message>
        <source>Menu</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Menú</translation>
    </message>
    <message>
        <source>Minimum</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Mínimo</translation>
    </message>
    <message>
        <source>Misdeal</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Mal reparto</translation>
    </message>
    <message>
        <source>Missing</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Faltan</translation>
    </message>
    <message>
        <source>Move it, or tap its name</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Muévala o toque su valor</translation>
    </message>
    <message>
        <source>Move the hands apart</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Separe las manos</translation>
    </message>
    <message>
        <source>Move the {wager} inside its ring</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Meta {wager} en su círculo</translation>
    </message>
    <message>
        <source>Name</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Nombre</translation>
    </message>
    <message>
        <source>Name the hand, then the payout</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Diga la mano y luego el pago</translation>
    </message>
    <message>
        <source>New play money</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Reponer dinero ficticio</translation>
    </message>
    <message>
        <source>New round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Nueva ronda</translation>
    </message>
    <message>
        <source>Next</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Siguiente</translation>
    </message>
    <message>
        <source>No action</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Sin efecto</translation>
    </message>
    <message>
        <source>No more bets</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No va más</translation>
    </message>
    <message>
        <source>No wager was seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se vio ninguna apuesta</translation>
    </message>
    <message>
        <source>No {wager} was seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se vio la apuesta {wager}</translation>
    </message>
    <message>
        <source>Nobody</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Nadie</translation>
    </message>
    <message>
        <source>Nobody has this role yet: add someone under Menu, People</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Nadie tiene esta función: añada a alguien en Menú, Personal</translation>
    </message>
    <message>
        <source>None</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Nada</translation>
    </message>
    <message>
        <source>Not a card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No es una carta</translation>
    </message>
    <message>
        <source>Not collected</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Sin retirar</translation>
    </message>
    <message>
        <source>Not recording: {cause}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se está grabando: {cause}</translation>
    </message>
    <message>
        <source>Not settled</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Sin resolver</translation>
    </message>
    <message>
        <source>Not watching: {error}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Sin vigilancia: {error}</translation>
    </message>
    <message>
        <source>OK</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Aceptar</translation>
    </message>
    <message>
        <source>One stack could hide another</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Una pila podría tapar otra</translation>
    </message>
    <message>
        <source>Open table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Abrir mesa</translation>
    </message>
    <message>
        <source>PAST ROUND {number} at {time}: do not pay</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>RONDA PASADA {number}, {time}: no pagar</translation>
    </message>
    <message>
        <source>PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>PIN</translation>
    </message>
    <message>
        <source>PRACTICE</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>PRÁCTICA</translation>
    </message>
    <message>
        <source>PUSH</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>EMPATE</translation>
    </message>
    <message>
        <source>Paid</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Pagado</translation>
    </message>
    <message>
        <source>Password</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Contraseña</translation>
    </message>
    <message>
        <source>Pay how much in all?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Cuánto se paga en total?</translation>
    </message>
    <message>
        <source>Pay {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Pagar {amount}</translation>
    </message>
    <message>
        <source>Payment not counted</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Pago sin contar</translation>
    </message>
    <message>
        <source>Pays</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Paga</translation>
    </message>
    <message>
        <source>People</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Personal</translation>
    </message>
    <message>
        <source>Place your bets</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Hagan sus apuestas</translation>
    </message>
    <message>
        <source>Play</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Jugar</translation>
    </message>
    <message>
        <source>Play money {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Dinero ficticio {amount}</translation>
    </message>
    <message>
        <source>Player</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Jugador</translation>
    </message>
    <message>
        <source>Player pair</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Pareja jugador</translation>
    </message>
    <message>
        <source>Player&apos;s dispute</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Reclamación del jugador</translation>
    </message>
    <message>
        <source>Player&apos;s {won} beats Banker&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Jugador con {won} gana a Banca con {lost}</translation>
    </message>
    <message>
        <source>Player&apos;s {won} beats Dealer&apos;s {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Jugador con {won} gana a Crupier con {lost}</translation>
    </message>
    <message>
        <source>Recognition failed and is restarting ({error})</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El reconocimiento ha fallado y se reinicia ({error})</translation>
    </message>
    <message>
        <source>Remove</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Eliminar</translation>
    </message>
    <message>
        <source>Remove the badge</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Quitar la tarjeta</translation>
    </message>
    <message>
        <source>Removed {name}.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se ha eliminado a {name}.</translation>
    </message>
    <message>
        <source>Repeat</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Repetir</translation>
    </message>
    <message>
        <source>Restore round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Restablecer ronda</translation>
    </message>
    <message>
        <source>Restore seat {seat}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Restablecer puesto {seat}</translation>
    </message>
    <message>
        <source>Right: {answer}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Correcto: {answer}</translation>
    </message>
    <message>
        <source>Role</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Función</translation>
    </message>
    <message>
        <source>Round {number}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Ronda {number}</translation>
    </message>
    <message>
        <source>Rounds</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Rondas</translation>
    </message>
    <message>
        <source>Rounds are not being stored: {cause}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se están guardando las rondas: {cause}</translation>
    </message>
    <message>
        <source>Run of {length}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Escalera de {length}</translation>
    </message>
    <message>
        <source>Save</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Guardar</translation>
    </message>
    <message>
        <source>Saved {name}.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se ha guardado a {name}.</translation>
    </message>
    <message>
        <source>Seat {seat}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Puesto {seat}</translation>
    </message>
    <message>
        <source>Seat {seat}, {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Puesto {seat}, {wager}</translation>
    </message>
    <message>
        <source>Seat {seat}: {text}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Puesto {seat}: {text}</translation>
    </message>
    <message>
        <source>Set</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Fijar</translation>
    </message>
    <message>
        <source>Set the {wager} stacks side by side</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Ponga las pilas de {wager} lado a lado</translation>
    </message>
    <message>
        <source>Settle the wagers</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Resuelva las apuestas</translation>
    </message>
    <message>
        <source>Sign</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Firmar</translation>
    </message>
    <message>
        <source>Sign in</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Iniciar sesión</translation>
    </message>
    <message>
        <source>Sign in to {purpose}.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Inicie sesión para {purpose}.</translation>
    </message>
    <message>
        <source>Sign out</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cerrar sesión</translation>
    </message>
    <message>
        <source>Since the table opened</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Desde la apertura de la mesa</translation>
    </message>
    <message>
        <source>Something that is not a chip lies there</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Hay algo que no es una ficha</translation>
    </message>
    <message>
        <source>Spread evenly, or confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Extiéndalas bien o confirme</translation>
    </message>
    <message>
        <source>Spread the cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Extienda las cartas</translation>
    </message>
    <message>
        <source>Square the toke on {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cuadre la propina de {wager}</translation>
    </message>
    <message>
        <source>Square the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Cuadre las fichas de {wager}</translation>
    </message>
    <message>
        <source>Staff number</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Número de empleado</translation>
    </message>
    <message>
        <source>Stands</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se planta</translation>
    </message>
    <message>
        <source>Supervisor signs</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Firma del supervisor</translation>
    </message>
    <message>
        <source>Supervisor: close the table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Supervisor: cerrar la mesa</translation>
    </message>
    <message>
        <source>Supervisor: give the reason</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Supervisor: indique el motivo</translation>
    </message>
    <message>
        <source>Supervisor: open the table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Supervisor: abrir la mesa</translation>
    </message>
    <message>
        <source>Supervisor: set the {wager}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Supervisor: fije {wager}</translation>
    </message>
    <message>
        <source>Supervisor: {change}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Supervisor: {change}</translation>
    </message>
    <message>
        <source>TIE</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>EMPATE</translation>
    </message>
    <message>
        <source>Table</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Mesa</translation>
    </message>
    <message>
        <source>Take {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Retirar {amount}</translation>
    </message>
    <message>
        <source>Tap a seat and a wager to bet</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Toque un puesto y una apuesta</translation>
    </message>
    <message>
        <source>Tap the amount, or confirm</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Toque el importe o confirme</translation>
    </message>
    <message>
        <source>Tap the last card drawn</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Toque la última carta sacada</translation>
    </message>
    <message>
        <source>That could not be done: {error}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se ha podido hacer: {error}</translation>
    </message>
    <message>
        <source>The camera failed</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La cámara ha fallado</translation>
    </message>
    <message>
        <source>The chips are hard to count</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Las fichas se cuentan mal</translation>
    </message>
    <message>
        <source>The clock jumped {amount} ahead: check it. No video expires early</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El reloj ha avanzado {amount}: revíselo. Ningún vídeo caduca antes de tiempo</translation>
    </message>
    <message>
        <source>The clock jumped {amount} back: check it. No video expires early</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El reloj ha retrocedido {amount}: revíselo. Ningún vídeo caduca antes de tiempo</translation>
    </message>
    <message>
        <source>The dealer&apos;s cards showed before seat {seats} had folded or played</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Las cartas del crupier se vieron antes de que decidiera el puesto {seats}</translation>
    </message>
    <message>
        <source>The dealer&apos;s hand was not seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se vio la mano del crupier</translation>
    </message>
    <message>
        <source>The disk will be full in about {hours} hours</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El disco se llenará en unas {hours} horas</translation>
    </message>
    <message>
        <source>The game can be changed only between rounds</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El juego solo se puede cambiar entre rondas</translation>
    </message>
    <message>
        <source>The hand has too many cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La mano tiene cartas de más</translation>
    </message>
    <message>
        <source>The hand was not seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se vio la mano</translation>
    </message>
    <message>
        <source>The limits are {low} to {high}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Los límites son de {low} a {high}</translation>
    </message>
    <message>
        <source>The open round was lost</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se ha perdido la ronda en curso</translation>
    </message>
    <message>
        <source>The order of the cards was not seen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>No se vio el orden de las cartas</translation>
    </message>
    <message>
        <source>The other hand is unsure</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La otra mano es dudosa</translation>
    </message>
    <message>
        <source>The payout cap may apply</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Puede aplicarse el tope de pago</translation>
    </message>
    <message>
        <source>The result is not stored</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El resultado no está guardado</translation>
    </message>
    <message>
        <source>The screen is not updating: {error}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La pantalla no se actualiza: {error}</translation>
    </message>
    <message>
        <source>The spot was not seen clearly</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La casilla no se vio bien</translation>
    </message>
    <message>
        <source>The table is closed · Tap to open it</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La mesa está cerrada · Toque para abrirla</translation>
    </message>
    <message>
        <source>The wager is above the limit</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La apuesta supera el máximo</translation>
    </message>
    <message>
        <source>The wager is below the limit</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La apuesta no llega al mínimo</translation>
    </message>
    <message>
        <source>The wager was removed, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se retiró la apuesta y tocaba pagar {due}</translation>
    </message>
    <message>
        <source>The {wager} is placed for you</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>La apuesta {wager} se pone sola</translation>
    </message>
    <message>
        <source>The {wager} is the wrong size</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>El importe de {wager} es incorrecto</translation>
    </message>
    <message>
        <source>These bets need {amount} of play money</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Estas apuestas requieren {amount} de dinero ficticio</translation>
    </message>
    <message>
        <source>These cards have an alert</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Hay una alerta sobre estas cartas</translation>
    </message>
    <message>
        <source>This is the first use. Choose the administrator&apos;s name and password.</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Es el primer uso. Elija el nombre y la contraseña del administrador.</translation>
    </message>
    <message>
        <source>This table failed {count} of its acceptance checks: {checks}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Esta mesa no superó {count} de sus pruebas de aceptación: {checks}</translation>
    </message>
    <message>
        <source>Tie</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Empate</translation>
    </message>
    <message>
        <source>Tie: both have {hand}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Empate: ambos tienen {hand}</translation>
    </message>
    <message>
        <source>Toke</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Propina</translation>
    </message>
    <message>
        <source>Turn it over</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Descúbrala</translation>
    </message>
    <message>
        <source>Turn over the hands</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Descubra las manos</translation>
    </message>
    <message>
        <source>Turn over the other hands</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Descubra las demás manos</translation>
    </message>
    <message>
        <source>Unchanged if empty</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Si se deja vacío, no cambia</translation>
    </message>
    <message>
        <source>Unsure</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Dudosas</translation>
    </message>
    <message>
        <source>VOID</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>ANULADA</translation>
    </message>
    <message>
        <source>Void round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Anular ronda</translation>
    </message>
    <message>
        <source>Void: all wagers are returned</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Anulada: se devuelven todas las apuestas</translation>
    </message>
    <message>
        <source>WIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>GANA</translation>
    </message>
    <message>
        <source>WINS</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>GANA</translation>
    </message>
    <message>
        <source>Wagered</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Apostado</translation>
    </message>
    <message>
        <source>Waits</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Espera</translation>
    </message>
    <message>
        <source>Which card ends it?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿En qué carta termina?</translation>
    </message>
    <message>
        <source>Which game?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Qué juego?</translation>
    </message>
    <message>
        <source>Which hand is the dealer&apos;s?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Cuál es la mano del crupier?</translation>
    </message>
    <message>
        <source>Who draws?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Quién pide carta?</translation>
    </message>
    <message>
        <source>Who is dealing?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Quién reparte?</translation>
    </message>
    <message>
        <source>Who wins?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Quién gana?</translation>
    </message>
    <message>
        <source>Whose hand is dead?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>¿Qué mano está muerta?</translation>
    </message>
    <message>
        <source>Wrong draw: do not pay</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Carta indebida: no pagar</translation>
    </message>
    <message>
        <source>You said {given}. It is {answer}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Ha dicho {given}. Es {answer}</translation>
    </message>
    <message>
        <source>ace</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>as</translation>
    </message>
    <message>
        <source>after {amount} commission</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>tras {amount} de comisión</translation>
    </message>
    <message>
        <source>change people</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>gestionar el personal</translation>
    </message>
    <message>
        <source>dead hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>mano muerta</translation>
    </message>
    <message>
        <source>due {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>a pagar {amount}</translation>
    </message>
    <message>
        <source>eight</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>ocho</translation>
    </message>
    <message>
        <source>five</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>cinco</translation>
    </message>
    <message>
        <source>four</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>cuatro</translation>
    </message>
    <message>
        <source>jack</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>J</translation>
    </message>
    <message>
        <source>joker</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>comodín</translation>
    </message>
    <message>
        <source>king</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>K</translation>
    </message>
    <message>
        <source>less {percent}%</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>menos {percent} %</translation>
    </message>
    <message>
        <source>live hand</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>mano válida</translation>
    </message>
    <message>
        <source>loses</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>pierde</translation>
    </message>
    <message>
        <source>natural {total}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{total} natural</translation>
    </message>
    <message>
        <source>nine</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>nueve</translation>
    </message>
    <message>
        <source>no card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>sin carta</translation>
    </message>
    <message>
        <source>off</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>desactivada</translation>
    </message>
    <message>
        <source>on</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>activada</translation>
    </message>
    <message>
        <source>pay {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>pagar {amount}</translation>
    </message>
    <message>
        <source>push</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>empate</translation>
    </message>
    <message>
        <source>pushes</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>empata</translation>
    </message>
    <message>
        <source>queen</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Q</translation>
    </message>
    <message>
        <source>recover {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>recuperar {amount}</translation>
    </message>
    <message>
        <source>return {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>devolver {amount}</translation>
    </message>
    <message>
        <source>seven</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>siete</translation>
    </message>
    <message>
        <source>six</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>seis</translation>
    </message>
    <message>
        <source>take</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>retirar</translation>
    </message>
    <message>
        <source>ten</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>diez</translation>
    </message>
    <message>
        <source>the two entries differ; type them again</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>las dos entradas no coinciden; vuelva a escribirlas</translation>
    </message>
    <message>
        <source>this badge is not known</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>tarjeta desconocida</translation>
    </message>
    <message>
        <source>three</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>tres</translation>
    </message>
    <message>
        <source>too many unknown badges: use a staff number and PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>demasiadas tarjetas desconocidas: use número y PIN</translation>
    </message>
    <message>
        <source>too many wrong tries: {name} is locked out for up to {minutes} minutes</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>demasiados intentos: acceso de {name} bloqueado hasta {minutes} minutos</translation>
    </message>
    <message>
        <source>two</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>dos</translation>
    </message>
    <message>
        <source>unsure</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>dudoso</translation>
    </message>
    <message>
        <source>valid</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>válida</translation>
    </message>
    <message>
        <source>void</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>anulada</translation>
    </message>
    <message>
        <source>winning with 6</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>si gana con 6</translation>
    </message>
    <message>
        <source>wins</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>gana</translation>
    </message>
    <message>
        <source>wrong name or PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>nombre o PIN incorrectos</translation>
    </message>
    <message>
        <source>{alarm} · Tap to silence</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{alarm} · Toque para silenciar</translation>
    </message>
    <message>
        <source>{amount} over</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Sobran {amount}</translation>
    </message>
    <message>
        <source>{amount} short</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Faltan {amount}</translation>
    </message>
    <message>
        <source>{card} appears too often</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{card} aparece demasiadas veces</translation>
    </message>
    <message>
        <source>{count} asked: hands {hands}%, payouts {payouts}%, {seconds} s each</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{count} preguntas: manos {hands} %, pagos {payouts} %, {seconds} s cada una</translation>
    </message>
    <message>
        <source>{count} cards are showing; a hand has {size}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se ven {count} cartas; una mano tiene {size}</translation>
    </message>
    <message>
        <source>{count} days</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{count} días</translation>
    </message>
    <message>
        <source>{count} minutes</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{count} minutos</translation>
    </message>
    <message>
        <source>{count} of {size} cards</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{count} de {size} cartas</translation>
    </message>
    <message>
        <source>{detail} (count not yet confirmed)</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{detail} (recuento sin confirmar)</translation>
    </message>
    <message>
        <source>{hand} draws</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Carta para {hand}</translation>
    </message>
    <message>
        <source>{hand} drew, but must stand on {value}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand} recibió carta, pero debe plantarse con {value}</translation>
    </message>
    <message>
        <source>{hand} drew, but {other} must draw first</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand} recibió carta, pero antes le toca a {other}</translation>
    </message>
    <message>
        <source>{hand} must draw another card</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand} debe recibir otra carta</translation>
    </message>
    <message>
        <source>{hand}: card {number}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}: carta {number}</translation>
    </message>
    <message>
        <source>{hand}: which card is this?</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{hand}: ¿qué carta es?</translation>
    </message>
    <message>
        <source>{high}-{low}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{high}-{low}</translation>
    </message>
    <message>
        <source>{length} to the {rank}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{length} hasta {rank}</translation>
    </message>
    <message>
        <source>{lost} loses to {won}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{lost} pierde contra {won}</translation>
    </message>
    <message>
        <source>{minimum} to {maximum}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{minimum} a {maximum}</translation>
    </message>
    <message>
        <source>{name}: PIN</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{name}: PIN</translation>
    </message>
    <message>
        <source>{new} is showing, which was not in {old}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se ve {new}, que no estaba en {old}</translation>
    </message>
    <message>
        <source>{notice} · Tap to dismiss</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{notice} · Toque para quitar</translation>
    </message>
    <message>
        <source>{paid} was put down, and {due} was due</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>Se pusieron {paid} y tocaba pagar {due}</translation>
    </message>
    <message>
        <source>{text} is not an amount</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{text} no es un importe</translation>
    </message>
    <message>
        <source>{wager} is {amount}; the limits are {low} to {high}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager} es {amount}; los límites son de {low} a {high}</translation>
    </message>
    <message>
        <source>{wager} is {amount}; the rules ask for {required}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager} es {amount}; las reglas piden {required}</translation>
    </message>
    <message>
        <source>{wager} lost, and was still on its spot</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager} perdió y seguía en su casilla</translation>
    </message>
    <message>
        <source>{wager} not collected</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager} sin retirar</translation>
    </message>
    <message>
        <source>{wager} seemed to be {old} when it closed, and then {new}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager} parecía ser {old} al cierre, y luego {new}</translation>
    </message>
    <message>
        <source>{wager} was {old} when it closed, and then {new}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager} era {old} al cierre, y luego {new}</translation>
    </message>
    <message>
        <source>{wager}, toke</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}, propina</translation>
    </message>
    <message>
        <source>{wager}: maximum {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}: máximo {amount}</translation>
    </message>
    <message>
        <source>{wager}: minimum {amount}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{wager}: mínimo {amount}</translation>
    </message>
    <message>
        <source>{won} beats {lost}</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>{won} gana a {lost}</translation>
    </message>
    <message>
        <source>◀ All names</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>◀ Todos los nombres</translation>
    </message>
    <message>
        <source>◀ Earlier</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>◀ Anterior</translation>
    </message>
    <message>
        <source>◀ Last round</source>
        <translatorcomment>Model-translated</translatorcomment>
        <translation>◀ Última ronda</translation>
    </message>
</context>
</TS>
